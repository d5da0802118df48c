// What a device actor runs a plan through.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <pinion/array.hpp>
#include <variant>
#include <vector>

#include "allocation/plan.hpp"
#include "core/support/log.hpp"
#include "opencl/device.hpp"

namespace pinion {

using allocation::PhaseId;
using allocation::Plan;
using allocation::RegisterId;
using allocation::RegisterIds;

/// Runs a phase `count` times, from `time` on.
struct RunPhase {
  PhaseId phase = 0;
  std::int64_t time = 0;
  std::int64_t count = 1;
  /// Discards the next values instead of latching them, so that the state stays as it is.
  bool is_rehearsal = false;
};

struct WritePlane {
  RegisterId target = 0;
  Array values{};
};

/// Fetches the planes of one of the plan's fields, and first computes them if it is a probe.
struct ReadField {
  std::uint32_t field = 0;
  std::int64_t time = 0;
};

/// Work that a device does in order, and reports on once. It is plain data.
using Batch = std::vector<std::variant<RunPhase, WritePlane, ReadField>>;

struct BatchResult {
  /// The planes of every read, in order.
  std::vector<Array> planes{};
  /// Those that moved the time.
  std::int64_t launches = 0;
};

/// The phases that a batch runs, without repeats.
std::vector<PhaseId> phases_of(const Batch& batch, const Plan& plan);

class Executor {
 public:
  virtual ~Executor() = default;

  /// Builds and allocates what these phases need. This alone blocks. It may overlap the other
  /// calls, but not itself.
  virtual void prepare(const std::vector<PhaseId>& phases) = 0;

  /// Starts a batch whose phases are prepared.
  virtual void submit(Batch batch) = 0;

  /// Has `notify` called, on any thread, when the latest batch ends. It may be lost if that fails.
  virtual void when_finished(std::function<void()> notify) = 0;

  /// The result of the oldest batch, if it has ended. Throws if it failed.
  virtual std::optional<BatchResult> take_finished() = 0;
};

namespace opencl {

/// Its context is created by the first `prepare`. `regions` cuts every launch into so many parts
/// along the first axis, which changes no bits.
std::unique_ptr<Executor> make_executor(std::shared_ptr<const Plan> plan, const Device& device,
                                        const Config& config, const Log& log,
                                        std::int64_t regions = 1);

}  // namespace opencl
}  // namespace pinion
