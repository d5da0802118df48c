#pragma once

#include <memory>
#include <optional>

#include "core/requirements.hpp"
#include "opencl/device_choice.hpp"
#include "opencl/executor.hpp"

namespace pinion::actors {

/// A circuit, planned for the place where it will run.
struct Compiled {
  Config config;
  Log log;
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

  std::unique_ptr<Executor> make_executor() const;
  std::vector<FieldInfo> fields() const;
};

/// Chooses the device and makes the plan. Refuses a circuit that does not fit.
Compiled compile(const Circuit& circuit, const Config& config, const Log& log);
inline Compiled compile(const Circuit& circuit, const Config& config) {
  return compile(circuit, config, Log(config));
}

/// The same for the next place, with a warning that gives the reason.
Compiled fall_back(const Circuit& circuit, const Compiled& failed, const std::string& reason);

/// The plan for a given target, whatever it would take to run it.
Plan make_plan(const Circuit& circuit, const optimizer::Target& target, const Config& config,
               std::size_t most_trials);

}  // namespace pinion::actors
