// The commands that a device runs, and their results, as plain data.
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
#include "core/fields/stored_plane.hpp"
#include "core/support/shared_bytes.hpp"

namespace pinion {

using allocation::PhaseId;
using allocation::Plan;
using allocation::RegisterId;
using allocation::RegisterIds;
using optimizer::ChannelId;
using optimizer::Region;

/// Runs a phase `count` times, starting at `time`. One that records also downloads its results,
/// each time.
struct RunPhase {
  PhaseId phase = 0;
  std::int64_t time = 0;
  std::int64_t count = 1;
  /// If set, the next values are discarded instead of latched, so the state does not change.
  bool is_timing_run = false;
};

/// Runs some tasks of a phase that has CPU kernels. With no tasks it only causes the phase to be
/// built, and then the phase may be of any kind. A `repeat` task stands for its whole loop.
struct RunTasks {
  PhaseId phase = 0;
  std::int64_t time = 0;
  std::vector<std::size_t> tasks{};
  bool ends_phase = false;
};

/// Copies values from the host into one register.
struct WritePlane {
  RegisterId target = 0;
  Array values{};
  /// The position in the plane at which the box of `values` starts. Empty means the whole plane.
  Shape origin{};
  /// If given, it takes the place of `values`. Only a single OpenCL device takes one.
  std::shared_ptr<const detail::StoredPlane> stored{};
};

/// A box of evenly spaced points in a plane.
struct StridedBox {
  Shape origin{};
  Shape counts{};
  Shape strides{};

  /// Returns every point of a plane.
  static StridedBox whole(const Shape& shape) {
    return {Shape(shape.size()), shape, Shape(shape.size(), 1)};
  }
  /// Returns whether the box consists of whole, consecutive rows of a plane of this shape.
  bool is_band_of(const Shape& shape) const;
};

/// A placeholder in a list of phases to prepare. It asks for the kernel that reads a `StridedBox`.
constexpr PhaseId gather_phase = std::numeric_limits<PhaseId>::max();

/// Downloads the planes of one of the plan's fields. A probe is computed first.
struct ReadField {
  std::uint32_t field = 0;
  std::int64_t time = 0;
  /// Whether the probe's phase has just run, and so need not run again.
  bool is_computed = false;
  /// The points to download. A box without axes means the whole field.
  StridedBox part{};
  /// Whether the planes go to `BatchResult::kept`. Only a single OpenCL device does that.
  bool stays_on_device = false;

  bool is_partial() const { return !part.counts.empty(); }
};

/// Downloads some points of one plane. The device must store them.
struct ReadPlane {
  RegisterId source = 0;
  StridedBox part{};
};

/// Downloads the region of a send task into pinned memory, in C order and without padding, for
/// another device. The bytes arrive in `BatchResult::sent`.
struct SendHalo {
  PhaseId phase = 0;
  std::size_t task = 0;
};

/// Uploads the region of a receive task, straight from the bytes that another device has sent.
struct ReceiveHalo {
  PhaseId phase = 0;
  std::size_t task = 0;
  SharedBytes bytes{};
};

/// Moves a field between its planes and a slot of a channel, in the channel's direction. The host
/// must leave the slot alone until the batch has ended.
struct Transfer {
  ChannelId channel = 0;
  std::size_t slot = 0;
  RegisterIds planes{};
};

using Command = std::variant<RunPhase, RunTasks, WritePlane, ReadField, ReadPlane, SendHalo,
                             ReceiveHalo, Transfer>;

/// Commands that a device runs in order, and answers with one `BatchResult`.
using Batch = std::vector<Command>;

struct BatchResult {
  /// The planes that the batch's read commands downloaded, in the order of the commands.
  std::vector<Array> planes{};
  /// The number of launches in phases that advanced the time.
  std::int64_t launches = 0;
  /// The times of the batch's work. Empty unless a switch asks for timing.
  Spans spans{};
  /// The bytes of each `SendHalo` command, in the order of the commands.
  std::vector<SharedBytes> sent{};
  /// The planes that were read but stay on the device, in the order of the commands.
  detail::StoredPlanes kept{};
};

/// Returns the phase that a command runs, wholly or in part, if there is one.
std::optional<RunPhase> run_of(const Command& command, const Plan& plan);

/// Returns the distinct phases that must be prepared before a batch can run.
std::vector<PhaseId> phases_of(const Batch& batch, const Plan& plan);

/// Describes a batch for an error message, such as "in the kernel step_3, at times 10 to 12".
std::string describe_work(const Batch& batch, const Plan& plan);

}  // namespace pinion
