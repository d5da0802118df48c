// Turns statements into the loops and branches of the circuit. It finds what they change, from the
// journal, and makes each such name or array the result of the loop or the branch.
#pragma once

#include "core/circuit/control.hpp"
#include "core/language/journal.hpp"

namespace pinion::language {

/// Where a loop or a branch stands.
struct Site {
  Circuit& circuit;
  Journal& journal;
  Scope& scope;
  int line;
};

/// Evaluates one side of a branch. It returns false if the scope's names no longer matter after it,
/// as after a `return`. Names that start with % always matter.
using Arm = std::function<bool()>;

/// Evaluates both sides of a branch, given a 0-D condition that is 1 or 0.
void build_branch(const Site& site, const Field& condition, const Arm& if_true,
                  const Arm& if_false);

struct LoopSource {
  /// The most iterations: a number or a 0-D field, unless only the condition ends the loop.
  std::optional<Operand> count{};
  /// Whether the loop starts: a number or a 0-D field.
  Value starts = 1.0;
  /// Evaluates an iteration, given the number of earlier ones, and returns whether the loop goes
  /// on.
  std::function<Value(const Field& iteration)> body{};
  Changes::Purpose purpose = Changes::run_time;
  /// Whether the loop is refused unless it is one kernel in which each row needs an earlier one.
  bool must_be_recurrence = false;
};

/// Evaluates a loop's body until the types of all that it carries are known. If it throws, nothing
/// has changed.
void build_loop(const Site& site, const LoopSource& source);

}  // namespace pinion::language
