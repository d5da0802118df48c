// The optimizer's result: kernels, and the order in which they read and write virtual registers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

#include "optimizer/kernel.hpp"
#include "optimizer/target.hpp"

namespace pinion::optimizer {

using RegisterId = std::uint32_t;
using RegisterIds = std::vector<RegisterId>;
using PhaseId = std::uint32_t;

/// Room for one plane.
struct Register {
  enum Kind : std::uint8_t {
    lasting,    ///< Keeps its value between phases.
    next,       ///< Receives a state's next value.
    temporary,  ///< Lives within one phase.
  };

  Shape shape{};
  Kind kind = lasting;
};

struct Task {
  enum Kind : std::uint8_t { launch, upload };

  Kind kind = launch;
  /// The kernel to launch, or the table to upload.
  std::uint32_t subject = 0;
  RegisterIds reads{};
  RegisterIds writes{};
};

/// When a phase ends, `to` takes over the buffer of `from`. All of a phase's happen at once.
struct Handover {
  RegisterId to = 0;
  RegisterId from = 0;
};

struct Phase {
  std::string name{};
  std::vector<Task> tasks{};
  /// How far it moves the time.
  std::int64_t steps = 0;
  std::vector<Handover> handovers{};
  /// A probe's planes, to be read before any other phase runs.
  RegisterIds results{};
  /// The cost model's estimate, for a phase that steps.
  double expected_seconds = 0;
};

struct NamedField {
  FieldInfo info{};
  RegisterIds planes{};
  /// The phase that computes a probe.
  std::optional<PhaseId> observe{};
};

struct KernelCircuit {
  /// Sets the states to their initial values. The params must be in their registers.
  static constexpr PhaseId initialise = 0;
  /// Recomputes hoisted values, after a param or a state was changed from outside.
  static constexpr PhaseId refresh = 1;
  /// Follows `refresh`, and recomputes the reductions that each step otherwise leaves for the next.
  static constexpr PhaseId prime = 2;

  Target target{};
  std::vector<Register> registers{};
  std::vector<Kernel> kernels{};
  std::vector<std::shared_ptr<const ir::Table>> tables{};
  std::vector<Phase> phases{};
  /// The phases that step: first the one that goes furthest, last the one for a single step.
  std::vector<PhaseId> advances{};
  /// Other phases that step, for the tuner to time. All give the same bits.
  std::vector<PhaseId> trials{};
  std::vector<NamedField> fields{};
  /// Why a launch computes as many steps as it does.
  std::string time_blocking{};

  /// False for a phase that only the tuner runs.
  bool is_in_use(PhaseId id) const {
    return phases[id].steps == 0 || std::ranges::count(advances, id) > 0;
  }

  /// `advances`, led by one of the trials.
  std::vector<PhaseId> advances_with(PhaseId winner) const {
    std::vector<PhaseId> ladder{winner};
    for (PhaseId id : advances) {
      if (phases[id].steps < phases[winner].steps) ladder.push_back(id);
    }
    return ladder;
  }

  /// Numbers in the shape of a register, and in the circuit's precision.
  Array array_for(RegisterId id, const ir::Table& numbers) const {
    if (target.precision == Precision::f64) return {registers[id].shape, numbers};
    return Array::from_floats(registers[id].shape, {numbers.begin(), numbers.end()});
  }

  Array uploaded_by(const Task& task) const {
    return array_for(task.writes[0], *tables[task.subject]);
  }
};

}  // namespace pinion::optimizer
