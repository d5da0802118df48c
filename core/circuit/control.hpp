// Builds loops and branches from fields, for the C++ interface and the model language.
#pragma once

#include <pinion/control.hpp>
#include <set>

#include "core/circuit/building.hpp"
#include "core/ir/loop.hpp"

namespace pinion::detail {

/// Builds one loop. The body is made between the calls of `carry` and `finish`.
class LoopBuilder {
 public:
  /// `count` is a whole number or a 0-D field. Without it, only a condition ends the loop.
  LoopBuilder(std::shared_ptr<CircuitData> circuit, const std::optional<Operand>& count);

  /// Returns the number of earlier iterations.
  Field iteration() const {
    return with_dtype(field_of(circuit_, *open_.iteration), {Dtype::integer});
  }
  /// Returns a carried value as the body sees it.
  Field carry(const Field& initial);
  /// Makes the loop end when a 0-D value is 0, given its value before the loop and after an
  /// iteration.
  void end_unless(const Operand& initial, const Operand& next);
  /// Takes the next value of all that is carried, and returns the final ones. Numbers that depend
  /// on nothing but constants are computed now.
  Fields finish(const Fields& next);

 private:
  ir::NodeId add_argument(ir::NodeId initial);
  /// Returns the slots that a slot's final value needs, if they need only 0-D constants.
  std::optional<std::set<std::size_t>> constant_slots(std::size_t slot) const;
  /// Runs a loop of just these slots, and returns their final values and then its count.
  std::optional<std::vector<double>> run_now(const std::set<std::size_t>& slots) const;

  std::shared_ptr<CircuitData> circuit_;
  std::uint32_t number_;
  ir::OpenLoop open_;
  Fields carried_;
  std::optional<std::pair<ir::NodeId, ir::NodeId>> condition_;
};

/// Whether some results of a loop come from one kernel in which each row needs an earlier one.
bool is_recurrence(const Fields& results);

/// Returns a value as a 0-D condition, and refuses a field with more than one number.
Field as_condition(const Field& value);

/// Chooses between the fields of two branches, which are the nodes from `first_node` on. Both lists
/// have the same types.
Fields join_branches(const Field& condition, ir::NodeId first_node, const Fields& if_true,
                     const Fields& if_false);

}  // namespace pinion::detail
