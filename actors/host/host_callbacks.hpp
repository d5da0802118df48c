// Wraps the user's CPU kernels, sensors, actuators and subscribers in one form for actors to call.
#pragma once

#include <map>
#include <pinion/simulation.hpp>

#include "actors/base/protocol.hpp"
#include "core/circuit/circuit_data.hpp"

namespace pinion::actors {

using HostCallbacks = std::map<CallbackId, HostCallback>;

/// Returns a callback's name for messages and traces, such as "the sensor 'camera'".
std::string title_of(CallbackId id, const Plan& plan);

/// Wraps the sensors, the actuators, and the CPU kernels that the plan uses.
HostCallbacks make_callbacks(const detail::HostCode& code, const std::shared_ptr<const Plan>& plan);
/// Wraps only the CPU kernels. No other callbacks differ between two plans of one circuit.
HostCallbacks make_kernel_callbacks(const std::vector<CpuOperator>& kernels,
                                    const std::shared_ptr<const Plan>& plan);

HostCallback make_callback(Subscriber subscriber);

/// Returns a warning for each CPU operator that the plan applies more than once.
std::vector<std::string> repeated_operators(const detail::HostCode& code, const Plan& plan);

}  // namespace pinion::actors
