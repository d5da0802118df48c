// Work for a device, as plain data.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <pinion/array.hpp>
#include <string>
#include <variant>
#include <vector>

#include "allocation/plan.hpp"
#include "allocation/span.hpp"

namespace pinion {

using allocation::PhaseId;
using allocation::Plan;
using allocation::RegisterId;
using allocation::RegisterIds;
using optimizer::ChannelId;
using optimizer::Rows;

/// Runs a phase `count` times, from `time` on.
struct RunPhase {
  PhaseId phase = 0;
  std::int64_t time = 0;
  std::int64_t count = 1;
  /// Discards the next values instead of latching them, so that the state stays as it is.
  bool is_timing_run = false;
};

/// Runs a part of a phase that has CPU kernels. With no tasks, it only has any phase built.
struct RunTasks {
  PhaseId phase = 0;
  std::int64_t time = 0;
  std::vector<std::size_t> tasks{};
  bool ends_phase = false;
};

struct WritePlane {
  RegisterId target = 0;
  Array values{};
  /// If given, the values are a box that starts there.
  Shape origin{};
};

/// Evenly spaced points of a plane.
struct StridedBox {
  Shape origin{};
  Shape counts{};
  Shape strides{};

  /// Some rows of a plane, whole.
  static StridedBox band(const Shape& shape, const optimizer::Rows& rows);
  bool is_band_of(const Shape& shape) const;
};

/// Among the phases to prepare, it stands for what reads a lattice.
constexpr PhaseId box_reading = std::numeric_limits<PhaseId>::max();

/// Fetches the planes of one of the plan's fields, and first computes them if it is a probe.
struct ReadField {
  std::uint32_t field = 0;
  std::int64_t time = 0;
  /// Whether the probe's phase has just run.
  bool is_computed = false;
  /// Unless it has no axes, only these points are fetched.
  StridedBox part{};

  bool is_partial() const { return !part.counts.empty(); }
};

/// Fetches points of one plane that the device holds.
struct ReadPlane {
  RegisterId source = 0;
  StridedBox part{};
};

/// Rows of a plane between two devices, in C order.
struct RowBytes {
  std::shared_ptr<const std::byte> data{};
  std::size_t size = 0;
  /// Whether they lie where the sender's device wrote them, so that another can read them in place.
  bool is_pinned = false;
};

struct SendRows {
  RegisterId source = 0;
  Rows rows{};
};

struct ReceiveRows {
  RegisterId target = 0;
  Rows rows{};
  RowBytes bytes{};
};

/// Moves a field between its planes and a slot of a channel, in the channel's direction. The host
/// must leave the slot alone until the batch has ended.
struct Transfer {
  ChannelId channel = 0;
  std::size_t slot = 0;
  RegisterIds planes{};
};

using Command = std::variant<RunPhase, RunTasks, WritePlane, ReadField, ReadPlane, SendRows,
                             ReceiveRows, Transfer>;

/// Work that a device does in order, and reports on once.
using Batch = std::vector<Command>;

struct BatchResult {
  /// The planes of every read, in order.
  std::vector<Array> planes{};
  /// Those that moved the time.
  std::int64_t launches = 0;
  /// If work is timed.
  Spans spans{};
  /// Those of every send, in order.
  std::vector<RowBytes> sent{};
};

/// The phase that a command runs, wholly or in part.
std::optional<RunPhase> run_of(const Command& command, const Plan& plan);

/// The phases that a batch runs, without repeats.
std::vector<PhaseId> phases_of(const Batch& batch, const Plan& plan);

/// For a failure's message: "in the kernel step_3, at times 10 to 12".
std::string describe_work(const Batch& batch, const Plan& plan);

}  // namespace pinion
