#include "core/io/hdf5/array_spec.hpp"

#include "core/fields/box.hpp"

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
  return contiguous_sides(shape, max_bytes / bytes_of(numeric));
}

}  // namespace pinion::io
