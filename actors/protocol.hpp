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

#include "opencl/executor.hpp"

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
};

struct StopOrder {
  Respond respond;
};

struct WaitOrder {
  Respond respond;
};

struct SubscribeOrder {
  SubscriberId subscriber;
  std::vector<Recording> recordings;
  Caller caller;
  Respond respond;
};

struct UnsubscribeOrder {
  SubscriberId subscriber;
};

struct Report {
  Status status{};
  /// Where the two actors last ran.
  std::thread::id supervisor_thread{};
  std::thread::id device_thread{};
};

struct ReportOrder {
  std::function<void(const Report&)> respond;
};

// Between a supervisor and a device actor: ids and bytes only. `RunBatch` is answered by
// `BatchDone` or `DeviceFailed`, and `BuildAhead` by `Built`.

struct RunBatch {
  Batch batch;
  /// Whether it is long enough to wait for the simulation's turn on the device.
  bool takes_turn = false;
};

/// Builds a phase while batches go on.
struct BuildAhead {
  PhaseId phase;
};

/// Comes before the first `BatchDone`.
struct Opened {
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

struct Built {
  /// Empty if it succeeded.
  std::string failure;
};

struct DeviceFailed {
  std::string reason;
};

/// How callers hear of that.
class DeviceFailure : public Error {
 public:
  using Error::Error;
};

struct FromDevice {
  /// Tells a device actor from the one that replaced it after a failure.
  std::uint64_t generation;
  std::variant<Opened, BatchDone, Built, DeviceFailed> news;
};

// Between a supervisor and the actors of the user's functions. Each has one call at a time.

struct HostId {
  enum Role : std::uint8_t { kernel, sensor, actuator, subscriber };

  Role role = kernel;
  /// Its place among the plan's calls, sensors or actuators, or a subscriber's id.
  std::uint64_t number = 0;

  auto operator<=>(const HostId&) const = default;
};

struct CallHost {
  HostId host{};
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

struct HostDone {
  HostId host{};
  Reading reading = Reading::data;
  /// On the clock of `clock_seconds`.
  double start = 0;
  double seconds = 0;
  /// Empty if it succeeded.
  std::string failure{};
};

/// Has the supervisor end its device actor. The next batch starts another.
struct AbandonDevice {};

/// What a supervisor does next.
using Order = std::variant<RunBatch, BuildAhead, CallHost, AbandonDevice>;

}  // namespace pinion::actors
