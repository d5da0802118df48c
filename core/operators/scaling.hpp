// Scales numbers by powers of two, so that the squares and products on the way to a result neither
// overflow nor underflow. Numbers of ordinary size are multiplied by 1, and keep their bits.
#pragma once

#include "core/circuit/building.hpp"

namespace pinion::detail {

/// Returns 2 to one of two powers, according to the precision in which the circuit will run.
Field power_of_two(const Field& sibling, int in_f32, int in_f64);

/// A factor that brings a number into the middle of the range, where its square is finite and not
/// zero.
struct Scale {
  /// `size` must be real and not negative.
  explicit Scale(const Field& size);

  /// 1 for a number that is scaled down, -1 for one that is scaled up, and otherwise 0.
  Field steps;
  Field factor;
  Field inverse;
};

/// Undoes scaling: `steps` is the sum of `Scale::steps` over the factors of the product `x`.
Field unscaled(Field x, const Field& steps);

/// Returns the larger magnitude of the two parts of each number. A NaN is ignored.
Field larger_part(const Field& z);

}  // namespace pinion::detail
