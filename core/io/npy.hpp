// NumPy's .npy format.
#pragma once

#include <pinion/array.hpp>
#include <string>
#include <string_view>

namespace pinion::io {

bool is_npy(std::string_view bytes);
/// Any real or boolean type, in either byte order and either axis order.
Array decode_npy(std::string_view bytes);

/// Its length does not depend on the axes' lengths, so a growing file can rewrite it in place.
std::string npy_header(const Shape& shape, Precision precision);
std::string_view npy_data(const Array& array);

}  // namespace pinion::io
