// Videos and sequences of files as variables, whose first axis is time.
#pragma once

#include "core/io/reading/opening.hpp"

namespace pinion::io {

/// Decodes a whole video into memory.
std::unique_ptr<Variable> read_video(const std::filesystem::path& path);

/// Decodes a video once to count its frames, and again as far as its frames are read.
std::unique_ptr<Variable> open_video(const std::filesystem::path& path);

/// `field` is what each file is meant for, and may be null.
std::unique_ptr<Variable> open_sequence(const std::filesystem::path& pattern,
                                        const FieldType* field);

}  // namespace pinion::io
