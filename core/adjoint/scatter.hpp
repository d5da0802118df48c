// The transposes of reads at positions that are computed while the circuit runs.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Returns a grid with the sum of the values at each cell. `positions` has a real node for each
/// axis of the grid, with whole values and the shape of `values`.
Term scatter_sum(const Shape& grid, const Terms& positions, Term values);

/// Returns the cotangent of the operand at `place` of an `Accumulate`, from that of its result.
Term gather_for_scatter(Term result, std::size_t place, Term g);

/// Returns the cotangent of a lookup's source.
Term lookup_cotangent(Term lookup, Term g, bool is_fold_term);

/// Returns the cotangent of the base or the patch of a `place`.
Term place_cotangent(Term place, bool of_patch, Term g);

}  // namespace pinion::adjoint
