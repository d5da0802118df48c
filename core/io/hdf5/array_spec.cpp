#include "core/io/hdf5/array_spec.hpp"

#include <algorithm>

#include "core/support/arithmetic.hpp"

namespace pinion::io {

std::int64_t bytes_of(Numeric numeric) {
  if (numeric == Numeric::float32) return 4;
  return numeric == Numeric::complex128 ? 16 : 8;
}

Numeric numeric_of(Encoding encoding, Element element) {
  if (element == Element::complex)
    return encoding == Encoding::f32 ? Numeric::complex64 : Numeric::complex128;
  return encoding == Encoding::f32 ? Numeric::float32 : Numeric::float64;
}

Shape ArraySpec::chunk(std::int64_t max_bytes) const {
  Shape sides = shape;
  for (std::int64_t& side : sides) {
    const std::int64_t bytes_per_position = element_count(sides) / side * bytes_of(numeric);
    const std::int64_t longest = std::max<std::int64_t>(max_bytes / bytes_per_position, 1);
    side = ceil_div(side, ceil_div(side, longest));
  }
  return sides;
}

}  // namespace pinion::io
