// Builds loops from terms.
#pragma once

#include "core/adjoint/term.hpp"
#include "core/ir/loop.hpp"

namespace pinion::adjoint {

/// Takes the integer count of earlier iterations and the carried values, and returns the next ones.
using Body = std::function<Terms(Term iteration, const Terms& carried)>;

/// Adds a loop, and returns its final values. `open` says when it ends.
Terms repeat(ir::OpenLoop open, const Terms& initial, const Body& body);

/// Adds a loop whose count is a real node without axes. With `keeps_all_inside`, not even the work
/// that the iterations share is done unless the loop starts.
Terms repeat(Term count, const Terms& initial, const Body& body, bool keeps_all_inside = false);

}  // namespace pinion::adjoint
