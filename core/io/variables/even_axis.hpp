// The coordinates of a regular grid, which a file gives by a start and a spacing.
#pragma once

#include <memory>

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

  std::unique_ptr<Variable> variable() const {
    return std::make_unique<MemoryVariable>(Array({length}, coordinate().values), Origin::numbers);
  }
};

}  // namespace pinion::io
