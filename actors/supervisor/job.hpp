// A request on its way through a supervisor.
#pragma once

#include <memory>
#include <optional>

#include "actors/base/protocol.hpp"
#include "actors/supervisor/request_check.hpp"

namespace pinion::actors {

/// Short enough that a stop or a read is answered promptly.
constexpr double batch_seconds = 4e-3;
/// In one batch. Drivers block a caller that queues much more.
constexpr std::int64_t max_launches = 256;

/// A simulation on its way to other devices.
struct Move {
  /// Where it goes, and once it has left, where it was.
  std::shared_ptr<Compiled> other_plan;
  /// The planes of its states and sensors.
  std::vector<WritePlane> saved_planes{};
  bool has_switched = false;
};

struct Job {
  /// Which of the user's functions must have returned before it is answered.
  enum class Awaits : std::uint8_t { none, deliveries, all };

  /// What is left to send of it.
  CheckedRequest request{};
  Caller caller = 0;
  Respond respond{};
  Awaits awaits = Awaits::none;
  /// It registers this subscriber, for the request's recordings.
  std::optional<SubscriberId> subscriber{};
  /// It lasts as long as the background run.
  bool joins_run = false;
  /// It only reads, and so need not wait for the jobs of other callers.
  bool may_overtake = false;
  bool has_steps = false;
  std::shared_ptr<Move> move{};

  bool has_begun = false;
  Reply reply{};
  /// Once all of it is sent: the last flight and the last round of calls that it needs.
  std::uint64_t last_batch = 0;
  std::int64_t last_tick = 0;
  std::exception_ptr failure{};
};

using JobPointer = std::shared_ptr<Job>;

/// A recording, and whose it is.
struct Sampler {
  CheckedRecording recording{};
  /// Without one, it is the job's.
  std::optional<SubscriberId> subscriber{};
  /// Among its owner's recordings.
  std::size_t index = 0;
};

/// A read in a batch. One without a recorder is among the job's reads.
struct Fetch {
  ReadField read;
  std::optional<Sampler> sampler;
};

/// A batch that the device has not answered. One without a job is a rehearsal.
struct PendingBatch {
  JobPointer job{};
  std::uint64_t number = 0;
  std::vector<Fetch> fetches{};
  std::int64_t steps = 0;
  std::int64_t end_time = 0;
  std::int64_t end_tick = 0;
};

}  // namespace pinion::actors
