// An array of a format that can only be decoded whole, such as a PNG file or a table.
#pragma once

#include "core/io/variables/variable.hpp"

namespace pinion::io {

class MemoryVariable : public Variable {
 public:
  MemoryVariable(Array values, Origin origin) : values_(std::move(values)), origin_(origin) {}

  Shape shape() const override { return values_.shape(); }
  Origin origin() const override { return origin_; }
  Array read(const Box& box) const override;
  Array read_all() && override { return std::move(values_); }

 private:
  Array values_;
  Origin origin_;
};

/// Returns an array's elements with another shape.
Array with_shape(Array array, Shape shape);

Array in_f64(Array array);

/// Returns a shape without its axes of length 1.
Shape squeezed(Shape shape);

}  // namespace pinion::io
