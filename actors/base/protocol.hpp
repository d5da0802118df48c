// The messages of the actors.
#pragma once

#include <compare>
#include <exception>
#include <functional>
#include <pinion/host.hpp>
#include <pinion/request.hpp>
#include <string>
#include <thread>
#include <variant>

#include "allocation/executor.hpp"
#include "core/support/log.hpp"

namespace pinion::actors {

// From callers to a supervisor, within one process.

using Outcome = std::variant<Reply, std::exception_ptr>;
using Respond = std::function<void(Outcome)>;
/// A thread or an actor.
using Caller = std::uint64_t;
using SubscriberId = std::uint64_t;

struct Submission {
  Request request;
  Caller caller;
  Respond respond;
  /// If so, its checkpoint lacks their values.
  bool omits_large_states = false;
};

struct StopMessage {
  Respond respond;
};

struct WaitMessage {
  Respond respond;
};

struct SubscribeMessage {
  SubscriberId subscriber;
  std::vector<Recording> recordings;
  Caller caller;
  Respond respond;
};

struct UnsubscribeMessage {
  SubscriberId subscriber;
};

struct Compiled;

struct MoveMessage {
  std::shared_ptr<Compiled> destination;
  Respond respond;
};

struct StatusReport {
  Status status{};
  /// Where the two actors last ran.
  std::thread::id supervisor_thread{};
  std::thread::id device_thread{};
};

struct ReportMessage {
  std::function<void(const StatusReport&)> respond;
};

// Between a supervisor and a device actor: ids and bytes only. `RunBatch` is answered by
// `BatchDone` or `DeviceFailed`, and `BuildAhead` by `Built`.

struct RunBatch {
  Batch batch;
  /// Whether it is long enough to wait for the simulation's turn on the device.
  bool is_time_sliced = false;
};

/// Builds a phase while batches go on.
struct BuildAhead {
  PhaseId phase;
};

/// Comes before the first `BatchDone`.
struct ChannelsReady {
  ChannelMemory memory;
};

struct BatchDone {
  BatchResult result{};
  /// From when the device could start on it.
  double seconds = 0;
  /// Spent building programs while batches waited, since the last of these messages.
  double build_seconds = 0;
  std::thread::id thread{};
};

struct PhaseBuilt {
  /// Empty if it succeeded.
  std::string failure;
};

struct DeviceFailed {
  std::string reason;
  /// Its address, if that is the cause.
  std::string lost_worker{};
};

/// How callers hear of that.
class DeviceFailure : public Error {
 public:
  using Error::Error;
};

inline std::exception_ptr as_exception(const DeviceFailed& failure) {
  if (failure.lost_worker.empty()) return std::make_exception_ptr(DeviceFailure(failure.reason));
  return std::make_exception_ptr(WorkerLost(failure.reason, failure.lost_worker));
}

struct DeviceEvent {
  /// Tells a device actor from the one that replaced it, or the members of a team from each other.
  std::uint64_t generation;
  std::variant<ChannelsReady, BatchDone, PhaseBuilt, DeviceFailed> event;
};

// Between the members of a team.

/// The rows of one send.
struct HaloMessage {
  std::uint32_t number = 0;
  RowBytes bytes{};
};

struct HaloMessages {
  std::uint32_t to = 0;
  std::vector<HaloMessage> all{};
};

// Between a supervisor and the actors of the user's functions. Each has one call at a time.

struct CallbackId {
  enum Role : std::uint8_t { kernel, sensor, actuator, subscriber };

  Role role = kernel;
  /// Its place among the plan's calls, sensors or actuators, or a subscriber's id.
  std::uint64_t number = 0;

  auto operator<=>(const CallbackId&) const = default;
};

struct RunCallback {
  CallbackId callback{};
  /// Calls the reset hook instead.
  bool is_reset = false;
  std::int64_t time = 0;
  std::size_t slot = 0;
  /// For a sensor's reset hook, after a restore.
  std::optional<std::int64_t> position{};
  /// For a subscriber.
  Reply samples{};
  std::shared_ptr<const ChannelMemory> memory{};
};

struct CallbackDone {
  CallbackId callback{};
  Reading reading = Reading::data;
  /// On the clock of `clock_seconds`.
  double start = 0;
  double seconds = 0;
  /// Empty if it succeeded.
  std::string failure{};
};

/// Has the supervisor end its device actor. The next batch starts another.
struct AbandonDevice {
  /// If so, the plan is another from now on.
  bool has_moved = false;
};

/// What a supervisor does next.
using OutgoingMessage = std::variant<RunBatch, BuildAhead, RunCallback, AbandonDevice>;

}  // namespace pinion::actors
