// Arrays whose numbers lie one after another in a file: .npy files and raw numbers.
#pragma once

#include <filesystem>
#include <memory>

#include "core/io/base/npy.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Opens the array that starts `offset` bytes into a file.
std::unique_ptr<Variable> open_binary(const std::filesystem::path& path, std::uint64_t offset,
                                      NpyLayout layout);

std::unique_ptr<Variable> open_npy(const std::filesystem::path& path);

}  // namespace pinion::io
