#include "core/operators/scaling.hpp"

#include <cmath>

namespace pinion::detail {
namespace {

/// Returns the factor of one step of scaling up, for a `direction` of 1, or down, for -1.
Field one_step(const Field& sibling, int direction) {
  return power_of_two(sibling, 90 * direction, 700 * direction);
}

}  // namespace

Field power_of_two(const Field& sibling, int in_f32, int in_f64) {
  // Only f32 loses this term. The optimizer folds the test, once it knows the precision.
  const Field is_single = as_field(1.0, Access::data(sibling)) + 0x1p-30 == 1;
  return where(is_single, std::ldexp(1, in_f32), std::ldexp(1, in_f64));
}

Scale::Scale(const Field& size) : steps(size), factor(size), inverse(size) {
  const Field is_large = size > power_of_two(size, 40, 330);
  const Field is_small = size < power_of_two(size, -50, -370);
  const Field up = one_step(size, 1);
  const Field down = one_step(size, -1);
  steps = is_large - is_small;
  factor = where(is_large, down, where(is_small, up, 1.0));
  inverse = where(is_large, up, where(is_small, down, 1.0));
}

Field unscaled(Field x, const Field& steps) {
  // After four steps, every number has left the range.
  for (const double done : {0, 1, 2, 3})
    x = x * where(steps > done, one_step(x, 1), where(steps < -done, one_step(x, -1), 1.0));
  return x;
}

Field larger_part(const Field& z) {
  return is_complex(z) ? fmax(abs(real_part(z)), abs(imaginary_part(z))) : abs(z);
}

}  // namespace pinion::detail
