// The derivative of a whole run, as computations on planes. They share one numbering of slots, in
// which the circuit's own planes come first.
#pragma once

#include <pinion/derivative_query.hpp>

#include "core/adjoint/step.hpp"
#include "core/circuit/circuit_data.hpp"

namespace pinion::adjoint {

/// A computation whose root k is the new value of the slot `results[k]`.
struct Assignments {
  ir::Computation values{};
  std::vector<std::uint32_t> results{};
};

/// A way to go back over several steps at once. All ways give the same bits.
struct BlockShape {
  std::int64_t steps = 1;
  /// Whether going back takes the intermediate values of the steps forward, and not just the
  /// states.
  bool shares_work = true;
};

class RunAdjoint {
 public:
  /// Refuses a query that names the wrong fields, and a path through an operator with no
  /// derivative.
  RunAdjoint(detail::CircuitData circuit, const DerivativeQuery& query, Precision precision);

  /// Returns the slots of a param, state or sensor.
  std::vector<std::uint32_t> slots_of(const std::string& name) const;
  const Shape& shape_of(std::uint32_t slot) const;
  const NumberFormat& format_of(std::uint32_t slot) const {
    return circuit_.slots[slot].storage.format;
  }
  const Step& step() const { return step_; }
  const AdjointStep& adjoint() const { return *adjoint_; }
  const Slots& series() const { return series_; }
  /// The carried slots that a snapshot must hold.
  const Slots& snapshot() const { return snapshot_; }
  /// The carried slots that a first pass needs, to give `at_end` its inputs too.
  const Slots& first_pass() const { return first_pass_; }
  /// Whether `at_end` reads any carried slot.
  bool ends_with_states() const;

  // Further slots. An output's planes are numbered through all outputs.
  static std::uint32_t value_slot(std::uint32_t output_plane) { return 1U << 24 | output_plane; }
  static std::uint32_t seed_slot(std::uint32_t output_plane) { return 2U << 24 | output_plane; }
  /// The cotangent of a slot from the outputs, and later from the steps too if it is carried.
  static std::uint32_t cotangent_slot(std::uint32_t slot) { return 3U << 24 | slot; }
  /// The result for a slot of `wrt`.
  static std::uint32_t gradient_slot(std::uint32_t slot) { return 4U << 24 | slot; }
  /// The cotangent of a fed slot at one step of a block.
  static std::uint32_t frame_slot(std::uint32_t slot, std::int64_t step) {
    return static_cast<std::uint32_t>(5 + step) << 24 | slot;
  }

  /// Computes the first values that are needed and not given, from the params.
  Assignments at_start() const;
  /// Steps these carried slots. A series is a table, whose row for a time is that modulo `rows`.
  Assignments forward(const Slots& carried, std::int64_t rows) const;
  /// Computes the outputs if they are wanted, and the cotangents that their seeds give the slots.
  const Assignments& at_end() const { return at_end_; }
  /// Goes back over a block, from a snapshot of its start. A series, and the cotangent of a sample,
  /// is a table with a row for each step.
  Assignments backward(const BlockShape& block) const;
  /// Whether a block may have several steps.
  bool can_block() const;
  /// Computes the results for `wrt`, except for series, and except those that are zero.
  const Assignments& finish() const { return finish_; }

 private:
  ir::Computation copy_of(const NodeIds& roots) const;
  NodeIds planes_of(const std::vector<std::string>& names) const;
  Slots all_slots_of(const std::vector<std::string>& names) const;
  Slots carried_among(const Slots& slots) const;
  void derive_start();
  Slots derive_end(const ir::Computation& outputs, const Slots& varied, bool wants_values);
  void derive_finish(const Slots& seeded);
  /// Returns the inputs of `start_` as a run has them.
  ir::Substitution start_inputs(ir::Graph& graph) const;

  /// The circuit with its rounding applied.
  detail::CircuitData circuit_;
  Slots wanted_;
  Slots given_;
  Slots series_;
  Settings settings_;
  Step step_;
  /// Root k is the first value of slot k. The input of a slot that is not given is added to its
  /// initial value, so that it gets that value's cotangent.
  ir::Computation start_;
  Assignments at_end_;
  std::optional<AdjointStep> adjoint_;
  Assignments finish_;
  Slots snapshot_;
  Slots first_pass_;
};

}  // namespace pinion::adjoint
