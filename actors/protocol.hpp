// The messages of the actors.
#pragma once

#include <exception>
#include <functional>
#include <pinion/simulation.hpp>
#include <string>
#include <thread>
#include <variant>

#include "opencl/executor.hpp"

namespace pinion::actors {

// From a `Simulation` to its supervisor, within one process.

using Outcome = std::variant<Reply, std::exception_ptr>;
using Respond = std::function<void(Outcome)>;

struct Submission {
  Request request;
  std::thread::id caller;
  Respond respond;
};

struct StopOrder {
  Respond respond;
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
};

struct BatchDone {
  BatchResult result{};
  /// From when the device could start on it.
  double seconds = 0;
  /// Spent building programs while batches waited, since the last of these messages.
  double build_seconds = 0;
  std::thread::id thread{};
};

struct DeviceFailed {
  std::string reason;
};

/// Builds a phase while batches go on.
struct BuildAhead {
  PhaseId phase;
};

struct Built {
  /// Empty if it succeeded.
  std::string failure;
};

/// What a supervisor can send.
using DeviceOrder = std::variant<RunBatch, BuildAhead>;

}  // namespace pinion::actors
