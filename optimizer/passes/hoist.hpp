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
  /// For each sensor that is read ahead, by its place among the fields, its rings.
  std::map<std::size_t, RegisterIds> rings{};
};

/// The instructions for each cell that take as long as reading a plane does in a time block, where
/// arithmetic is the limit.
constexpr std::int64_t plane_read_instructions = 12;
/// The same for a kernel that waits for memory most of the time.
constexpr std::int64_t memory_bound_instructions = 48;

/// Gives a register to each table, so that it is uploaded once. With `max_recomputed`, it does so
/// too for each value that does not depend on time and takes more instructions than that.
CircuitParts hoist(const Lowered& circuit, std::optional<std::int64_t> max_recomputed);

/// Makes a computation read what does not depend on time from new registers, and returns the
/// assignments that fill them.
Assignments hoist_from(Computation& computation, std::vector<Register>& registers);

}  // namespace pinion::optimizer
