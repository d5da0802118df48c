#pragma once

#include <cstdint>
#include <filesystem>
#include <pinion/field_type.hpp>

namespace pinion::io {

enum class Format : std::uint8_t { npy, png };

/// The format that a path's extension asks for. Refuses one that cannot hold this shape.
Format output_format(const std::filesystem::path& path, const Shape& shape);

}  // namespace pinion::io
