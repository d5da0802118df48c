// The coordinates of a regular grid, which a file gives by a start and a spacing.
#pragma once

#include "core/io/base/input_checks.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

class EvenAxis final : public Variable {
 public:
  EvenAxis(std::int64_t length, double start, double spacing)
      : length_(length), start_(start), spacing_(spacing) {}

  Shape shape() const override { return {length_}; }

  Array read(const Box& box) const override {
    check_memory_for(sizeof(double) * static_cast<double>(box.counts[0]));
    std::vector<double> values(box.counts[0]);
    for (std::int64_t k = 0; k < box.counts[0]; ++k)
      values[k] = start_ + static_cast<double>(box.first[0] + k) * spacing_;
    return {box.counts, std::move(values)};
  }

 private:
  std::int64_t length_;
  double start_;
  double spacing_;
};

}  // namespace pinion::io
