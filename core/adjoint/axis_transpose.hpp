// Transposes shifts, slices and paddings, so that the result is made of shifts and slices too.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Returns the cotangent of a load's source, in the shape of the indices' extents. Each index has
/// at most one axis of the reader, and each axis that is longer than 1 has one index. It returns
/// nothing if too many of the reader's cells fall on one of the source. `may_update` allows an
/// `update` node, which the optimizer aligns but cannot move a reshape through.
std::optional<Term> transpose_axes(const ir::Indices& indices, Term g, bool may_update);

}  // namespace pinion::adjoint
