// The state of a request, and of its batches, inside a supervisor.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "actors/base/protocol.hpp"
#include "actors/supervisor/request_check.hpp"

namespace pinion::actors {

/// The target duration of a batch, which is short enough that a stop or a read is answered
/// promptly.
constexpr double batch_seconds = 4e-3;
/// The same for several devices. They all meet at the end of a batch, so one that is late holds up
/// the others unless a batch has many launches. A stop waits for two batches, within 50 ms.
constexpr double group_batch_seconds = 20e-3;
/// The limit on launches in one batch. Drivers block a caller that queues many more.
constexpr std::int64_t max_launches = 256;

/// The state of a simulation's move to other devices.
struct Move {
  /// The destination plan; after the switch, the source plan.
  std::shared_ptr<Compiled> other_plan;
  /// The values of the states and sensors, as read from the source devices.
  std::vector<WritePlane> saved_planes{};
  bool has_switched = false;
};

struct Job {
  /// Which callbacks must have returned before the job is answered. `deliveries` means actuators
  /// and subscribers, and `all` adds sensors.
  enum class Awaits : std::uint8_t { none, deliveries, all };

  /// The part of the request that has not been sent yet.
  CheckedRequest request{};
  RequestKey key{};
  Respond respond{};
  Awaits awaits = Awaits::none;
  /// The subscriber that this job registers for the request's recordings, if any.
  std::optional<SubscriberId> subscriber{};
  /// Whether the job is answered only when the background run ends.
  bool joins_run = false;
  /// Whether the job only reads, and so need not wait for the jobs of other callers.
  bool may_overtake = false;
  bool has_steps = false;
  std::shared_ptr<Move> move{};
  /// The steps after which the background run that the request starts ends by itself.
  std::optional<std::int64_t> run_steps{};
  bool is_hold = false;
  /// The states and sensors that the job writes or restores.
  std::vector<std::string> written{};

  bool has_begun = false;
  Reply reply{};
  /// The last batch and the last tick of the ports that the job must wait for. Both are set once
  /// all of the job has been sent.
  std::uint64_t last_batch = 0;
  std::int64_t last_tick = 0;
  std::exception_ptr failure{};
};

using JobPointer = std::shared_ptr<Job>;

/// A recording, together with the destination of its samples.
struct Sampler {
  CheckedRecording recording{};
  /// The subscriber that gets the samples. If there is none, they go into the job's reply.
  std::optional<SubscriberId> subscriber{};
  /// The recording's index among those of the subscriber or the job.
  std::size_t index = 0;
};

/// A read in a batch. Without a sampler, it is one of the job's own reads, windows or keeps.
struct Fetch {
  ReadField read;
  std::optional<Sampler> sampler;
  bool is_kept = false;
};

/// Steps that download some fields after each of them, and the samplers that want those values.
struct RecordedSteps {
  const optimizer::RecordingPhases* phases;
  /// The time before the first of the steps.
  std::int64_t time;
  std::int64_t steps;
  std::vector<Sampler> samplers;
  /// The job's own reads, which take their values from the last of the steps.
  std::vector<std::uint32_t> reads{};
};

/// A submitted, unfinished batch. `job` is null for the tuner's timing runs.
struct PendingBatch {
  JobPointer job{};
  std::uint64_t number = 0;
  std::vector<std::variant<Fetch, RecordedSteps>> fetches{};
  std::int64_t steps = 0;
  std::int64_t end_time = 0;
  std::int64_t end_tick = 0;
  /// Whether it is the first to need some phase, which the device must then build.
  bool needs_build = false;
};

}  // namespace pinion::actors
