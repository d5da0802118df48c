// Videos and sequences of files as variables, whose first axis is time.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Decodes a whole video into memory.
std::unique_ptr<Variable> read_video(const std::filesystem::path& path);

/// Decodes a video once to count its frames, and again as far as its frames are read.
std::unique_ptr<Variable> open_video(const std::filesystem::path& path);

using FileOpener = std::function<std::unique_ptr<Variable>(const std::filesystem::path&)>;

std::unique_ptr<Variable> open_sequence(const std::filesystem::path& pattern, FileOpener open_file);

}  // namespace pinion::io
