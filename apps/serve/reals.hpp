// The real numbers of fields and arrays, where a complex number counts as two.
#pragma once

#include <pinion/array.hpp>
#include <span>

namespace pinion::serve {

inline std::int64_t reals_at_a_point(const FieldType& type) {
  return element_count(type.tensor) * (type.element == Element::complex ? 2 : 1);
}

inline std::int64_t reals_in(const FieldType& type) {
  return element_count(type.shape) * reals_at_a_point(type);
}

/// Consecutive real numbers, by their positions in C order.
struct RealSpan {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Calls `use` with a span of the array's floats or doubles, without copying them.
template <class Use>
void with_reals(const Array& array, const Use& use) {
  const std::span<const std::byte> bytes = array.bytes();
  if (array.precision() == Precision::f32) {
    use(std::span(reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)));
  } else {
    use(std::span(reinterpret_cast<const double*>(bytes.data()), bytes.size() / sizeof(double)));
  }
}

}  // namespace pinion::serve
