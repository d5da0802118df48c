#pragma once

#include <filesystem>
#include <functional>
#include <pinion/model.hpp>

#include "core/operators/registry.hpp"

namespace pinion::language {

/// The language touches no file by itself.
struct Readers {
  std::function<std::string(const std::filesystem::path&)> text;
  std::function<LoadedArray(const std::filesystem::path&)> array;
};

/// Runs the model at `path`.
Model build_model(const std::filesystem::path& path, const Overrides& overrides,
                  const Readers& readers);

}  // namespace pinion::language
