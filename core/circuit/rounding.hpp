// Makes the rounding that a circuit's storage formats ask for a part of its graph.
#pragma once

#include "core/circuit/circuit_data.hpp"

namespace pinion::detail {

/// Whether any field has a format that rounds.
bool has_rounding(const CircuitData& circuit);

/// Rounds the initial and next values of states, and each use of a constant field. A second call
/// adds nothing, unless one of those values has been replaced.
void apply_rounding(CircuitData& circuit);

/// Returns the flag of a `RangeCheck` for values that are to be rounded to a format.
ir::NodeId range_flag(ir::Graph& graph, ir::NodeId values, NumberFormat format);

/// Refuses a precision that does not suit one of the circuit's formats.
void check_formats(const CircuitData& circuit, Precision precision);

}  // namespace pinion::detail
