// The whole compiler, as a pure function from a circuit and a target to a plan.
#pragma once

#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/config.hpp>

#include "allocation/latches.hpp"
#include "allocation/plan.hpp"

namespace pinion::allocation {

/// Returns the latch allocator that is safe for the queue which `config` asks for.
std::unique_ptr<LatchAllocator> allocator_for(const Config& config);

/// Optimizes the circuit and plans its buffers. It does not check that a device can hold the plan.
/// `max_trials` bounds the alternative ways of stepping that the plan offers to the tuner.
/// `is_divided` says that the plan will be divided among devices.
Plan make_plan(const Circuit& circuit, const optimizer::Target& target, const Config& config,
               std::size_t max_trials, bool is_divided = false);

}  // namespace pinion::allocation
