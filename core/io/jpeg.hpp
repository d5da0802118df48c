#pragma once

#include <pinion/array.hpp>
#include <string_view>

namespace pinion::io {

bool is_jpeg(std::string_view bytes);

/// Scaled to [0, 1], and turned upright as its camera has noted.
Array decode_jpeg(std::string_view bytes);

}  // namespace pinion::io
