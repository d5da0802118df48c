// An operator that takes a shortcut at a special value, such as a weight of 0, would lose its
// derivative there. These functions restore it, and cost nothing in a run without a gradient.
#pragma once

#include "core/circuit/building.hpp"

namespace pinion::detail {

/// Returns `value`, with the derivative of `formula`, which must broadcast to its type.
Field differentiated_as(const Field& value, const Field& formula);

/// Returns `x` without a derivative. Unlike `stop_gradient`, it may be part of a cell's formula.
Field held(const Field& x);

/// Returns `value`, a holomorphic function of `z` whose derivative is `slope`.
Field with_slope(const Field& value, const Field& z, const Field& slope);

}  // namespace pinion::detail
