// The optimizer's result: kernels, and the order in which they read and write virtual registers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <pinion/circuit.hpp>
#include <set>
#include <string>
#include <vector>

#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/origin.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::optimizer {

using RegisterId = std::uint32_t;
using RegisterIds = std::vector<RegisterId>;
using PhaseId = std::uint32_t;
using ChannelId = std::uint32_t;

/// Room for one plane.
struct Register {
  enum Kind : std::uint8_t {
    lasting,    ///< Keeps its value between phases.
    next,       ///< Receives a state's next value.
    temporary,  ///< Lives within one phase.
  };

  Shape shape{};
  Kind kind = lasting;
  /// One number of a param. Kernels take it as an argument, so a set needs no copy to the device.
  bool is_by_value = false;
  LocalRows local_rows{};

  Shape buffer_shape() const { return local_shape(shape, local_rows); }
};

/// What one device does toward a task of the whole circuit.
struct ShardTask {
  static constexpr std::size_t phase_end = -1;

  /// That task's place in its phase, or `phase_end`.
  std::size_t task = 0;
  Rows rows{};
  /// The device at the other end of a send or a receive.
  std::uint32_t peer = 0;
};

struct Task {
  enum Kind : std::uint8_t { launch, upload, call, send, receive };

  Kind kind = launch;
  /// The kernel to launch, the table to upload, the call to make, or the number that a send shares
  /// with its receive.
  std::uint32_t subject = 0;
  RegisterIds reads{};
  RegisterIds writes{};
  Origin origin{};
  /// Only in one device's share of a plan.
  std::optional<ShardTask> shard_task{};

  bool computes() const { return kind == launch || kind == call; }
  bool is_exchange() const { return kind == send || kind == receive; }
};

/// When a phase ends, `to` takes over the buffer of `from`. All of a phase's happen at once.
struct BufferSwap {
  RegisterId to = 0;
  RegisterId from = 0;
};

struct Phase {
  std::string name{};
  std::vector<Task> tasks{};
  /// How far it moves the time.
  std::int64_t steps = 0;
  std::vector<BufferSwap> buffer_swaps{};
  /// A probe's planes, to be read before any other phase runs.
  RegisterIds results{};
  /// The cost model's estimate, for a phase that steps.
  double expected_seconds = 0;
  /// If it has CPU kernels, its tasks run in any order that their dependencies allow.
  bool calls_host = false;

  /// For each task, the earlier ones whose results it reads.
  std::vector<std::vector<std::size_t>> dependencies() const;
};

/// The way of one field between its planes and pinned host memory.
struct Channel {
  FieldType type{};
  Encoding encoding = Encoding::f32;
  /// Toward the device.
  bool is_inbound = false;
  /// How many values can be on the way.
  std::uint32_t slots = 1;
};

struct CallSite {
  ir::Call call{};
  /// For a CPU kernel, a channel for each input and output.
  std::vector<ChannelId> inputs{};
  std::vector<ChannelId> outputs{};
};

/// A sensor or an actuator.
struct Port {
  std::uint32_t field = 0;
  /// The field that crosses at each time. For a pipelined actuator, that is a hidden state.
  std::uint32_t carried = 0;
  ChannelId channel = 0;
  bool is_pipelined = false;
};

/// One with an empty name is hidden from users.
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
  std::vector<std::shared_ptr<const ir::Numbers>> tables{};
  std::vector<CallSite> calls{};
  std::vector<Phase> phases{};
  /// The phases that step: first the one that goes furthest, last the one for a single step.
  std::vector<PhaseId> step_phases{};
  /// Other phases that step, for the tuner to time. All give the same bits.
  std::vector<PhaseId> trials{};
  std::vector<NamedField> fields{};
  std::vector<Channel> channels{};
  std::vector<Port> sensors{};
  std::vector<Port> actuators{};
  /// Why a launch computes as many steps as it does.
  std::string time_blocking{};

  /// False for a phase that only the tuner runs.
  bool is_in_use(PhaseId id) const;
  /// The numbers of those that the other phases launch.
  std::set<std::uint32_t> kernels_in_use() const;
  /// `advances`, led by one of the trials.
  std::vector<PhaseId> step_phases_with(PhaseId winner) const;
  std::string name_of(const Task& task) const;
  bool calls_host(const Task& task) const {
    return task.kind == Task::call && calls[task.subject].call.on_host() != nullptr;
  }

  /// Numbers in the shape of a register, and in the circuit's precision.
  Array array_for(RegisterId id, const ir::Numbers& numbers) const;
  /// For a portion, only its rows.
  Array uploaded_by(const Task& task) const;
};

}  // namespace pinion::optimizer
