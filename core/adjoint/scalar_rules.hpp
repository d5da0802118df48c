// The derivatives of the scalar operations. Ties and kinks are as in JAX.
#pragma once

#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

/// Whether a scalar operation passes a gradient to its operand at this place.
bool has_derivative(const ir::Graph& graph, const ir::Node& node, std::size_t place);

/// Returns what the cotangent `g` of a scalar operation `y` adds to its operand at `place`, in the
/// shape of `y`. Where `g` is 0 and the operation has a pole, that is 0. With `guards_products`, it
/// is 0 also if the other factor of a product is not finite.
Term scalar_cotangent(Term y, std::size_t place, Term g, bool guards_products);

}  // namespace pinion::adjoint
