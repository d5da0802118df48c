// The transpose of a load: it adds each of the reader's cotangents to the cell that was read.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Returns the cotangent of a source of this shape, given the cotangent `g` of a load at these
/// indices. With `is_fold_term`, `g` is too large to store, and is computed within a fold.
Term transpose_load(const ir::Indices& indices, const Shape& source, Term g, bool is_fold_term);

}  // namespace pinion::adjoint
