#pragma once

#include <pinion/array.hpp>
#include <string>
#include <string_view>

namespace pinion::io {

bool is_png(std::string_view bytes);
/// The stored samples over their greatest possible value, with no gamma correction and no alpha.
Array decode_png(std::string_view bytes);
}  // namespace pinion::io
