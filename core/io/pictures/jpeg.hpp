#pragma once

#include <pinion/array.hpp>
#include <string_view>

namespace pinion::io {

bool is_jpeg(std::string_view bytes);

/// Returns an image's samples, scaled to [0, 1] and turned upright by its Exif orientation.
Array decode_jpeg(std::string_view bytes);

}  // namespace pinion::io
