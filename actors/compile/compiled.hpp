#pragma once

#include <memory>
#include <optional>

#include "actors/cluster/distribution.hpp"
#include "core/circuit/requirements.hpp"
#include "opencl/device/device_choice.hpp"
#include "opencl/executor/executor.hpp"

namespace pinion::actors {

/// A circuit, planned for the place where it will run.
struct Compiled {
  Config config;
  Log log;
  /// With several devices, the lead's.
  opencl::Place place;
  /// To try next, if that fails to start it.
  std::vector<opencl::Place> fallbacks;
  std::shared_ptr<const Plan> plan;
  ParamValues params;
  Requirements requirements;
  /// Whether the plan already leads with a winner that the tuner remembered.
  bool is_tuned = false;
  double seconds = 0;
  /// The parts of that time.
  Spans spans{};
  /// Null for one device of this process.
  std::shared_ptr<const Distribution> distribution{};
  /// For people, if several devices were named: what each does, and why.
  std::string partition{};

  std::unique_ptr<Executor> make_executor() const;
  std::vector<FieldInfo> fields() const;
  std::vector<std::string> device_names() const;
  std::string device_name() const;
  std::int64_t device_bytes() const;
};

}  // namespace pinion::actors
