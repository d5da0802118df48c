// The messages that the actors of one process exchange.
#pragma once

#include <compare>
#include <exception>
#include <functional>
#include <pinion/host.hpp>
#include <pinion/request.hpp>
#include <set>
#include <string>
#include <thread>
#include <variant>

#include "allocation/executor.hpp"
#include "core/support/log.hpp"

namespace pinion::actors {

// Messages from callers to a supervisor.

using Outcome = std::variant<Reply, std::exception_ptr>;
using Respond = std::function<void(Outcome)>;
/// Identifies the thread or actor that sent a request.
using Caller = std::uint64_t;
using SubscriberId = std::uint64_t;

/// Names a request, so that it can be cancelled.
struct RequestKey {
  Caller caller = 0;
  /// A request without an id cannot be cancelled.
  std::optional<std::uint64_t> id{};

  bool operator==(const RequestKey&) const = default;
};

struct Submission {
  Request request;
  RequestKey key;
  Respond respond;
  /// Whether the request's checkpoint leaves out the values of large states.
  bool omits_large_states = false;
};

/// Asks for a background run that ends by itself. It is answered when the run has ended.
struct RunForMessage {
  std::int64_t steps;
  RequestKey key;
  Respond respond;
};

struct StopMessage {
  Respond respond;
};

struct WaitMessage {
  RequestKey key;
  Respond respond;
};

/// Cancels requests of one caller, and is answered after them.
struct CancelMessage {
  Caller caller;
  /// Without an id, it means all of the caller's requests.
  std::optional<std::uint64_t> id{};
  /// Whether the caller has ended. Its requests without steps then still take effect, since it may
  /// have sent them as its last act.
  bool has_caller_ended = false;
  Respond respond{};

  bool selects(const RequestKey& key, bool has_steps) const {
    return key.id && key.caller == caller && (!id || id == key.id) &&
           (has_steps || !has_caller_ended);
  }
};

/// The caller in the key of every hold.
constexpr Caller hold_caller = ~Caller{0};

/// Is answered when its turn has come, and then keeps all later requests waiting until it is
/// cancelled. Only reads, and requests with the same key, can pass it.
struct HoldMessage {
  RequestKey key;
  /// Whether a simulation that has failed refuses it.
  bool needs_values;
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
  /// The key of the hold that the move may pass, if there is one.
  RequestKey hold;
  Respond respond;
};

/// How far a sensor has been read, which may be beyond the simulation's time.
struct SensorProgress {
  std::int64_t frames_used = 0;
  std::int64_t frames_read = 0;
  /// The time that it is being asked for, or will be asked for next.
  std::int64_t next_time = 0;
  bool is_busy = false;
};

struct StatusReport {
  Status status{};
  /// The threads on which the supervisor and the device actor last ran.
  std::thread::id supervisor_thread{};
  std::thread::id device_thread{};
  /// The states and sensors that have been written or restored since the last reset to time 0.
  std::set<std::string> written{};
  std::vector<SensorProgress> sensors{};
};

struct ReportMessage {
  std::function<void(const StatusReport&)> respond;
};

// Messages between a supervisor and a device actor, which hold only ids and bytes. `RunBatch` is
// answered by `BatchDone` or `DeviceFailed`, and `BuildAhead` by `PhaseBuilt`.

struct RunBatch {
  Batch batch;
  /// Whether the batch is long enough that it must wait for the `DeviceScheduler`.
  bool is_time_sliced = false;
};

/// Asks for a phase to be built in the background, while batches keep running.
struct BuildAhead {
  PhaseId phase;
};

/// Gives the supervisor the channels' host memory. It arrives before the first `BatchDone`.
struct ChannelsReady {
  ChannelMemory memory;
};

struct BatchDone {
  BatchResult result{};
  /// The batch's duration, counted from when the device was free to start it.
  double seconds = 0;
  /// The time that batches have waited for programs to build since the previous `BatchDone`.
  double build_seconds = 0;
  std::thread::id thread{};
};

struct PhaseBuilt {
  /// The error message, or empty if the build succeeded.
  std::string failure;
};

struct DeviceFailed {
  std::string reason;
  /// The worker's address, if a lost worker caused the failure.
  std::string lost_worker{};
  /// Whether the cause is an EndlessLoop, which another device would meet too.
  bool is_endless_loop = false;
};

/// The exception that callers get for a `DeviceFailed`, if the device was at fault.
class DeviceFailure : public Error {
 public:
  using Error::Error;
};

inline std::exception_ptr as_exception(const DeviceFailed& failure) {
  if (failure.is_endless_loop) return std::make_exception_ptr(EndlessLoop(failure.reason));
  if (failure.lost_worker.empty()) return std::make_exception_ptr(DeviceFailure(failure.reason));
  return std::make_exception_ptr(WorkerLost(failure.reason, failure.lost_worker));
}

struct DeviceEvent {
  /// Identifies the sender. A supervisor uses it to ignore a device actor that it has replaced, and
  /// in a device group it is the member's number.
  std::uint64_t generation;
  std::variant<ChannelsReady, BatchDone, PhaseBuilt, DeviceFailed> event;
};

// Messages between the members of a device group.

/// The cells that one send task passes to the receive task with this `number`.
struct HaloMessage {
  std::uint32_t number = 0;
  SharedBytes bytes{};
};

/// Halos that travel together to the member `to`. Those to `ShardTask::table_source` have no bytes,
/// and ask for the piece of a table that a receive needs.
struct HaloMessages {
  std::uint32_t to = 0;
  std::vector<HaloMessage> all{};
};

/// How a member reaches the others. Any thread may call the functions, and they never wait.
struct HaloRoutes {
  std::function<void(HaloMessages)> send;
  /// Works like `Transport::yield_cores`.
  std::function<std::shared_ptr<void>()> yield_cores;
};

/// A serialised `WireMessage`. It is read by the actor that gets it, which spares the transport's
/// thread.
struct Received {
  std::string bytes;
};

struct Disconnected {
  std::uint32_t node;
  /// What the node did, as a phrase such as "closed its connection".
  std::string reason;
};

// Messages between a supervisor and the actors of users' callbacks. Each callback has at most one
// call in progress.

struct CallbackId {
  enum Role : std::uint8_t { kernel, sensor, actuator, subscriber };

  Role role = kernel;
  /// The index among the plan's calls, sensors or actuators, or else the subscriber's id.
  std::uint64_t number = 0;

  auto operator<=>(const CallbackId&) const = default;
};

/// Consecutive frames of a sensor that is read ahead, which one call fills.
struct FrameRun {
  std::int64_t wanted = 0;
  std::int64_t count = 0;
  /// For each plane of the field, its elements in one frame after another.
  std::vector<ir::Numbers> planes{};
};

struct RunCallback {
  CallbackId callback{};
  /// Whether to call the reset hook instead of the function itself.
  bool is_reset = false;
  std::int64_t time = 0;
  std::size_t slot = 0;
  /// After a restore, the frame to which a sensor's reset hook seeks.
  std::optional<std::int64_t> position{};
  /// The samples or the failure to deliver, if the callback is a subscriber.
  Reply samples{};
  std::shared_ptr<const ChannelMemory> memory{};
  /// If set, a sensor reads the frames from `time` on into it, instead of one frame into `slot`.
  std::shared_ptr<FrameRun> frames{};
};

struct HostCallback {
  /// The name in error messages, such as "the sensor 'camera'".
  std::string title{};
  std::function<Reading(const RunCallback&)> call{};
  bool own_thread = false;
  /// The minimum time from the start of one call to the start of the next. Reset hooks are exempt.
  double period_seconds = 0;
};

struct CallbackDone {
  CallbackId callback{};
  Reading reading = Reading::data;
  /// When the call began, on the clock of `clock_seconds`.
  double start = 0;
  double seconds = 0;
  /// The error message, or empty if the call succeeded.
  std::string failure{};
};

/// Tells the supervisor to end its device actor. The next batch starts a new one.
struct AbandonDevice {
  /// Whether the simulation has moved, so that the next device actor runs a different plan.
  bool has_moved = false;
};

/// A message that the coordinator asks its supervisor to send or act on.
using OutgoingMessage =
    std::variant<RunBatch, BuildAhead, RunCallback, AbandonDevice, SimulationFailure>;

}  // namespace pinion::actors
