#pragma once

#include <pinion/array.hpp>
#include <string>
#include <string_view>

namespace pinion::io {

bool is_png(std::string_view bytes);
/// Returns an image's stored samples, divided by their greatest possible value. Gamma and alpha are
/// ignored.
Array decode_png(std::string_view bytes);

}  // namespace pinion::io
