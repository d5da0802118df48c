// Evaluates a model file to make a circuit.
#pragma once

#include <filesystem>
#include <functional>
#include <pinion/model.hpp>

#include "core/operators/registry.hpp"

namespace pinion::language {

/// The functions through which a model reads files. The language does no I/O of its own.
struct Readers {
  std::function<std::string(const std::filesystem::path&)> text;
  std::function<LoadedArray(const std::filesystem::path&)> array;
};

/// Evaluates the model at `path`, with `overrides` replacing the values of its consts and params.
Model build_model(const std::filesystem::path& path, const Overrides& overrides,
                  const Readers& readers, const ModelFunctions& functions = {},
                  const StorageFormats& storage = {});

}  // namespace pinion::language
