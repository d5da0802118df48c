#pragma once

#include <memory>
#include <optional>

#include "actors/cluster/distribution.hpp"
#include "core/circuit/requirements.hpp"
#include "opencl/device/device_choice.hpp"
#include "opencl/executor/executor.hpp"

namespace pinion::actors {

/// A circuit's plan, together with the place where it will run.
struct Compiled {
  Config config;
  Log log;
  /// With several devices, this is the primary device's place.
  opencl::DeviceCandidate candidate;
  /// The places to try next, in order, if the simulation fails to start at `place`.
  std::vector<opencl::DeviceCandidate> fallbacks;
  std::shared_ptr<const Plan> plan;
  ParamValues params;
  Requirements requirements;
  /// Whether the plan already steps with the best trial from the tuning cache.
  bool is_tuned = false;
  double seconds = 0;
  /// How the compile time, `seconds`, was spent.
  Spans spans{};
  /// Null if the circuit runs on a single device of this process.
  std::shared_ptr<const Distribution> distribution{};
  /// If several devices were named, a human-readable account of what each does and why.
  std::string partition{};
  /// The runtime's OpenCL contexts, if its simulations share them.
  std::shared_ptr<opencl::Contexts> contexts{};

  std::unique_ptr<Executor> make_executor() const;
  std::vector<FieldInfo> fields() const;
  std::vector<std::string> device_names() const;
  std::string device_name() const;
  std::int64_t device_bytes() const;
};

}  // namespace pinion::actors
