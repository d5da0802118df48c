// The pass that takes out of the step what does not depend on time.
#pragma once

#include "optimizer/passes/lower.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

/// A circuit, divided by when each part is computed.
struct CircuitParts {
  /// The registers of the input slots, and then those of the hoisted values.
  std::vector<Register> registers{};
  /// The initial states, and the hoisted values that never change.
  Assignments initial{};
  /// The hoisted values that change when a param or a state is set.
  Assignments refresh{};
  Assignments step{};
  /// Every named field. A probe has no planes yet.
  std::vector<NamedField> fields{};
  /// For each field, the values of its planes if it is a probe.
  std::vector<Computation> probes{};
};

/// Gives a register to each table, so that it is uploaded once. With `hoists_expressions`, it does
/// so too for each value that does not depend on time, unless recomputing it is cheaper than
/// reading it.
CircuitParts hoist(const Lowered& circuit, bool hoists_expressions);

}  // namespace pinion::optimizer
