// The transposes of reads and writes at positions that are computed while the circuit runs.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Returns the cotangent of a lookup's source.
Term lookup_cotangent(Term lookup, Term g, bool is_fold_term);

/// Returns the cotangent of the base or the patch of a `place`.
Term place_cotangent(Term place, bool of_patch, Term g);

}  // namespace pinion::adjoint
