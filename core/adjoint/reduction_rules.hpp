// The derivatives of sums, products, extremes and medians. Equal elements share a gradient evenly.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Returns the cotangent of the operand of a `reduce` or a `fold`.
Term reduction_cotangent(Term y, Term g);

Term median_cotangent(Term y, Term g);

}  // namespace pinion::adjoint
