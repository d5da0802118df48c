// The user's functions, in the one form that their actors call.
#pragma once

#include <map>
#include <pinion/simulation.hpp>

#include "actors/base/protocol.hpp"
#include "core/circuit/circuit_data.hpp"

namespace pinion::actors {

struct HostCallback {
  /// "the sensor 'camera'"
  std::string title{};
  std::function<Reading(const RunCallback&)> call{};
  bool own_thread = false;
  /// The least time from the start of one call to the next, reset hooks aside.
  double period_seconds = 0;
};

using HostCallbacks = std::map<CallbackId, HostCallback>;

/// "the sensor 'camera'"
std::string title_of(CallbackId id, const Plan& plan);

/// The sensors, the actuators, and the CPU kernels that the plan uses.
HostCallbacks make_callbacks(const detail::HostCode& code, const std::shared_ptr<const Plan>& plan);
/// The last of those alone. Only they differ between two plans of one circuit.
HostCallbacks make_kernel_callbacks(const std::vector<CpuOperator>& kernels,
                                    const std::shared_ptr<const Plan>& plan);

HostCallback make_callback(Subscriber subscriber);

/// One warning for each CPU operator that the plan applies more than once.
std::vector<std::string> repeated_operators(const detail::HostCode& code, const Plan& plan);

}  // namespace pinion::actors
