#include "core/io/variables/memory_variable.hpp"

#include <algorithm>

#include "core/io/variables/chunks.hpp"

namespace pinion::io {

Array MemoryVariable::read(const Box& box) const {
  if (box.counts.empty()) return values_;
  const std::size_t each = values_.bytes().size() / values_.size();
  check_memory_for(claimed_count(box.counts) * static_cast<double>(each));
  return values_in(box, values_);
}

Array with_shape(Array array, Shape shape) {
  if (array.shape() == shape) return array;
  Array result = Array::zeros(std::move(shape), array.precision(),
                              array.is_complex() ? Element::complex : Element::real);
  std::ranges::copy(array.bytes(), result.bytes().begin());
  return result;
}

Array in_f64(Array array) {
  if (array.precision() == Precision::f64) return array;
  Array wide = Array::zeros(array.shape(), Precision::f64,
                            array.is_complex() ? Element::complex : Element::real);
  std::ranges::copy(std::as_bytes(std::span<const double>(array.to_vector())),
                    wide.bytes().begin());
  return wide;
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace pinion::io
