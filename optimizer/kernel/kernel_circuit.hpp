// The optimizer's result: kernels, and the order in which they read and write virtual registers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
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

/// A virtual register: room for one plane. The plan gives it a buffer.
struct Register {
  enum Kind : std::uint8_t {
    lasting,    ///< Keeps its value between phases.
    next,       ///< Receives a state's next value.
    temporary,  ///< Lives within one phase.
  };

  Shape shape{};
  Kind kind = lasting;
  /// Whether the register is one number of a param. Kernels take that as an argument, so a set
  /// needs no copy to the device.
  bool is_by_value = false;
  LocalRanges local{};
  NumberFormat format{};

  Shape buffer_shape() const { return local_shape(shape, local); }
};

/// The formats of the registers whose values are rounded.
class RegisterFormats {
 public:
  RegisterFormats() = default;
  explicit RegisterFormats(const std::vector<Register>& registers);

  NumberFormat of(RegisterId id) const {
    return formats_.contains(id) ? formats_.at(id) : NumberFormat{};
  }
  bool empty() const { return formats_.empty(); }

 private:
  std::map<RegisterId, NumberFormat> formats_;
};

/// The part of a task of the whole circuit that one device does.
struct ShardTask {
  static constexpr std::size_t phase_end = -1;
  /// The peer of a receive that takes a part of a table. The receiver asks for it when it is due.
  static constexpr std::uint32_t table_source = -1;

  /// The whole task's place in its phase, or `phase_end` for an exchange after the last task.
  std::size_t task = 0;
  Region region{};
  /// The device at the other end of a send or a receive.
  std::uint32_t peer = 0;
  /// Whether this is an interior, or a receive that may proceed while the interior before it runs.
  bool overlaps = false;
  /// If given, the region of a send or a receive counts in this shape, and its plane has one axis.
  Shape view{};
};

/// One launch, upload or call, one end of an exchange of cells between devices, or one end of the
/// tasks that a loop repeats. An `end_repeat` reads all that the next pass will need.
struct Task {
  enum Kind : std::uint8_t { launch, upload, call, send, receive, repeat, end_repeat };

  Kind kind = launch;
  /// The kernel to launch, the table to upload, the call to make, the loop to repeat, or the number
  /// that a send shares with its receive.
  std::uint32_t subject = 0;
  RegisterIds reads{};
  RegisterIds writes{};
  Origin origin{};
  /// Given only in a shard, which is one device's part of a plan.
  std::optional<ShardTask> shard_task{};
  /// Whether the task comes after a `repeat`, and no later than its `end_repeat`.
  bool is_in_loop = false;

  bool computes() const { return kind == launch || kind == call; }
  bool is_exchange() const { return kind == send || kind == receive; }
  bool bounds_loop() const { return kind == repeat || kind == end_repeat; }
};

/// When a phase ends, `to` takes over the buffer of `from`. All swaps of a phase happen at once.
struct BufferSwap {
  RegisterId to = 0;
  RegisterId from = 0;
};

/// How often the tasks between a `repeat` and its `end_repeat` run. A loop of the IR has one such
/// run of tasks for each length of time block. The tasks get the count of iterations as their time.
struct Repeat {
  /// The iterations that one pass takes.
  std::int64_t steps = 1;
  /// The `steps` of the loop's earlier runs of tasks, each of which takes as many passes as fit.
  Shape earlier{};
  /// The iterations of the whole loop, as a number or in a register, unless only a condition ends
  /// it.
  std::optional<std::int64_t> count{};
  std::optional<RegisterId> count_register{};
  /// The loop ends when this register is 0.
  std::optional<RegisterId> condition{};
  /// After each pass, the two registers of each entry trade their buffers.
  std::vector<BufferSwap> buffer_swaps{};
  std::string place{};

  bool is_bounded() const { return count || count_register; }
};

/// A resident kernel writes each of its phase's results at a multiple of this many bytes, and at
/// most `max_sample_bytes` in one launch.
constexpr std::int64_t sample_alignment = 64;
constexpr std::int64_t max_sample_bytes = 1 << 20;

/// Consecutive launches of a phase that are one kernel on the device, which runs them in order.
struct ResidentKernel {
  std::size_t first_task = 0;
  std::size_t tasks = 0;
  /// How many work-groups take the tasks' tiles, if that many can run at once.
  std::int64_t groups = 1;
  std::int64_t group_items = 1;

  std::size_t end_task() const { return first_task + tasks; }
};

/// A list of tasks that runs as a whole: the initialisation, some steps, or a probe.
struct Phase {
  std::string name{};
  std::vector<Task> tasks{};
  /// How many steps the phase takes.
  std::int64_t steps = 0;
  std::vector<BufferSwap> buffer_swaps{};
  /// A probe's planes, to be read before any other phase runs. A phase that records has the planes
  /// of each recorded field after each of its steps, with the steps varying slowest.
  RegisterIds results{};
  /// The cost model's estimate for one pass.
  double expected_seconds = 0;
  /// Whether the phase has CPU kernels. If so, its tasks run in any order that their dependencies
  /// allow.
  bool calls_host = false;
  std::vector<ResidentKernel> resident_kernels{};
  /// How often one launch can repeat the phase. It is 1 unless all of it is one resident kernel.
  std::int64_t repeats = 1;

  bool records() const { return steps > 0 && !results.empty(); }
  std::int64_t steps_per_launch() const { return steps * repeats; }
  double expected_seconds_per_step() const { return expected_seconds / static_cast<double>(steps); }
  /// Counts the launches and calls of one pass through the phase.
  std::int64_t launches() const;
  bool has_loops() const { return std::ranges::any_of(tasks, &Task::bounds_loop); }
  /// Returns the place of the `end_repeat` that belongs to a `repeat`.
  std::size_t end_of_loop(std::size_t repeat) const;
  /// Returns for each task the earlier ones whose results it reads. No task may pass the start or
  /// the end of a loop, so those count too.
  std::vector<std::vector<std::size_t>> dependencies() const;
};

/// A path for copying one field between its planes on the device and pinned host memory.
struct Channel {
  FieldType type{};
  Encoding encoding = Encoding::f32;
  /// Whether values go from the host to the device.
  bool is_inbound = false;
  /// How many values can be in transit at once.
  std::uint32_t slots = 1;
  /// The format of each plane. It is empty for a CPU kernel, whose planes have the full width.
  std::vector<NumberFormat> formats{};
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
  /// The field that is copied at each time. For a pipelined actuator, it is a hidden state.
  std::uint32_t carried = 0;
  ChannelId channel = 0;
  bool is_pipelined = false;
  /// For a sensor that is read ahead, a register for each plane. Its row t % `ring_rows` holds the
  /// plane's elements for time t, from which the step before takes them.
  RegisterIds rings{};
  std::int64_t ring_rows = 0;
};

/// Phases that step, and also keep the values that some fields have after each step.
struct RecordingPhases {
  /// The recorded fields, by their places in `KernelCircuit::fields`.
  std::vector<std::uint32_t> fields{};
  /// Computes what the recording needs that does not depend on time. It follows `refresh`.
  PhaseId refresh = 0;
  /// From the phase with the most steps down.
  std::vector<PhaseId> step_phases{};

  bool has(std::uint32_t field) const { return std::ranges::count(fields, field) > 0; }
};

/// A line of a model that costs speed.
struct Advice {
  /// A file and a line, or empty if the cause has none.
  std::string place{};
  std::string cause{};
  std::string remedy{};

  bool operator==(const Advice&) const = default;
};

/// A param, state, sensor or probe, and its registers. One with an empty name is hidden from users.
struct NamedField {
  FieldInfo info{};
  RegisterIds planes{};
  /// For a probe, the phase that computes it.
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
  std::vector<std::shared_ptr<const ir::TableValues>> tables{};
  std::vector<CallSite> calls{};
  std::vector<Repeat> loops{};
  std::int64_t max_iterations = 0;
  std::vector<Phase> phases{};
  /// The phases that step, from the one with the most steps down to the one with a single step.
  std::vector<PhaseId> step_phases{};
  /// Other phases that step, for the tuner to time. All give the same bits.
  std::vector<PhaseId> trials{};
  std::vector<NamedField> fields{};
  std::vector<Channel> channels{};
  std::vector<Port> sensors{};
  std::vector<Port> actuators{};
  /// Why a launch computes as many steps as it does.
  std::string time_blocking{};
  std::vector<RecordingPhases> recordings{};
  std::vector<Advice> advice{};

  /// Returns the bytes that a register needs of its buffer.
  std::int64_t buffer_bytes(RegisterId id) const {
    return target.buffer_bytes(registers[id].buffer_shape(), registers[id].format);
  }
  /// Returns false for a phase that only the tuner runs.
  bool is_in_use(PhaseId id) const;
  /// Estimates the time of reading a field between two launches.
  double seconds_to_read(std::uint32_t field) const;
  /// Returns the numbers of the kernels that the phases in use launch.
  std::set<std::uint32_t> kernels_in_use() const;
  /// Returns what `step_phases` becomes when the tuner has chosen one of the trials.
  std::vector<PhaseId> step_phases_with(PhaseId winner) const;
  /// Returns, for each register that trades buffers in a loop, the one with which it does.
  std::map<RegisterId, RegisterId> loop_partners() const;
  std::string name_of(const Task& task) const;
  bool calls_host(const Task& task) const {
    return task.kind == Task::call && calls[task.subject].call.on_host() != nullptr;
  }

  /// Returns the message for a loop that has passed `max_iterations`, in a phase that began at
  /// `time`.
  std::string describe_endless_loop(const std::string& place, PhaseId phase,
                                    std::int64_t time) const;

  /// Returns numbers as an array in the circuit's precision.
  Array array_of(const Shape& shape, const ir::Numbers& numbers) const;
  Array array_for(RegisterId id, const ir::Numbers& numbers) const {
    return array_of(registers[id].shape, numbers);
  }
  /// Returns the values that an upload task writes. In a shard, they are only the task's region.
  Array uploaded_by(const Task& task) const;
};

}  // namespace pinion::optimizer
