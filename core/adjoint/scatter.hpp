// Sums of values at positions that are computed while the circuit runs, and their transpose.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Returns a grid with the sum of the values at each cell. `positions` has a real node for each
/// axis of the grid, with whole values and the shape of `values`.
Term scatter_sum(const Shape& grid, const Terms& positions, Term values);

/// Returns the cotangent of the operand at `place` of an `Accumulate`, from that of its result.
Term gather_for_scatter(Term result, std::size_t place, Term g);

}  // namespace pinion::adjoint
