// The adjoint of one step, for the steps of a run and for the iterations of a loop.
#pragma once

#include "core/adjoint/reverse.hpp"

namespace pinion::adjoint {

/// An input that varies and is not carried is **fed**: it has a new value at each step.
struct Step {
  /// The roots are the next values of `carried`, and then **samples**, which no later step reads.
  ir::Computation values;
  std::vector<std::uint32_t> carried;
  /// All input slots are below this number.
  std::uint32_t slots = 0;

  std::uint32_t samples() const { return values.roots.size() - carried.size(); }
  /// Returns `wanted`, and all slots that are needed to compute them over any number of steps.
  Slots needed_for(Slots wanted) const;
  /// Returns `sources`, and the carried slots that come to depend on them with a derivative.
  Slots varied_by(const Slots& sources) const;
  /// Copies the step, and replaces the carried inputs of `state` with their next values.
  void advance(ir::Graph& graph, ir::Substitution& state) const;
};

/// Goes back over one step. It carries **sums**: the cotangent of each active slot, and then
/// running totals for the nodes that are the same at every step.
struct AdjointStep {
  /// `seeded` has the carried slots whose final values have cotangents. All samples have some.
  AdjointStep(const Step& step, const Slots& wanted, const Slots& seeded, const Settings& settings,
              Deferral deferral = Deferral::all);

  std::uint32_t sample_slot(std::uint32_t sample) const { return first_sample_slot + sample; }
  std::uint32_t sum_slot(std::size_t sum) const { return first_sum_slot + sum; }

  std::uint32_t first_sample_slot;
  std::uint32_t first_sum_slot;
  /// The carried slots that have cotangents.
  std::vector<std::uint32_t> active;
  std::vector<Shape> sums;
  /// The fed slots that get a cotangent at each step.
  std::vector<std::uint32_t> fed;
  /// It reads the step's own inputs, the samples' cotangents and the sums. Its roots are the sums
  /// for the step before, and then the cotangents of `fed`.
  ir::Computation backward;
  /// Turns the last totals into the cotangents of the inputs that never change.
  Pulled finish;
};

}  // namespace pinion::adjoint
