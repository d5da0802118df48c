#pragma once

#include <pinion/operators.hpp>

namespace pinion::detail {

/// Returns what `x` would be after NumPy's `x[subscripts] = value`. The value has the slice's
/// shape, or no axes. A colour field becomes a vector field, as it does in arithmetic.
Field assign(const Field& x, const std::vector<Subscript>& subscripts, const Operand& value);

}  // namespace pinion::detail
