// The coordinates of a regular grid, which a file gives by a start and a spacing.
#pragma once

#include "core/io/base/input_checks.hpp"
#include "core/io/variables/memory_variable.hpp"

namespace pinion::io {

struct EvenAxis {
  std::int64_t length;
  double start;
  double spacing;

  Coordinate coordinate() const {
    check_memory_for(sizeof(double) * static_cast<double>(length));
    std::vector<double> values(length);
    for (std::int64_t k = 0; k < length; ++k) values[k] = start + static_cast<double>(k) * spacing;
    return {std::move(values)};
  }
};

/// The coordinates along an axis as a variable, from which they can also select.
class AxisVariable final : public MemoryVariable {
 public:
  AxisVariable(const EvenAxis& axis, std::string name)
      : MemoryVariable(Array({axis.length}, axis.coordinate().values), Origin::numbers),
        axis_(axis),
        name_(std::move(name)) {}

  std::string axis_name(std::size_t /*axis*/) const override { return name_; }
  std::optional<Coordinate> coordinate(std::size_t /*axis*/) const override {
    return axis_.coordinate();
  }

 private:
  EvenAxis axis_;
  std::string name_;
};

}  // namespace pinion::io
