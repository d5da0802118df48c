// Loops and branches that are decided while the circuit runs.
#pragma once

#include <functional>
#include <pinion/circuit.hpp>

namespace pinion {

using Fields = std::vector<Field>;

/// One iteration of a loop. It gets the number of earlier iterations, as a 0-D field, and the
/// values that the loop carries. It returns their next values, which must broadcast to the same
/// types. It is called once, and the fields that it makes from its arguments have no meaning
/// outside it.
using LoopBody = std::function<Fields(const Field& index, const Fields& carried)>;

/// Runs a body `count` times, and returns the final values. The count may be a 0-D field. A loop
/// whose index only picks rows or planes, through `np::get` and `np::assign`, is one kernel.
Fields repeat(const Operand& count, const Fields& initial, const LoopBody& body);

/// Runs a body for as long as the 0-D `condition` of the carried values is not 0, and at most
/// `count` times. Without a count, a loop that passes `max-iterations` ends the simulation with an
/// EndlessLoop.
Fields repeat_while(const std::function<Field(const Fields& carried)>& condition,
                    const Fields& initial, const LoopBody& body,
                    const std::optional<Operand>& count = {});

/// Returns the fields of `if_true` while the 0-D `condition` is not 0, and else those of
/// `if_false`. Both are called once. Costly work is done only in the branch that is taken.
Fields branch(const Field& condition, const std::function<Fields()>& if_true,
              const std::function<Fields()>& if_false);

}  // namespace pinion
