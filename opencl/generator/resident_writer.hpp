#pragma once

#include <string>

#include "allocation/resident_layout.hpp"

namespace pinion::opencl {

/// The words of device memory in which the groups of one launch count each other. A resident kernel
/// has two such sets: it uses one, and clears the other for the next launch.
constexpr std::int64_t counter_words = 96;

std::string resident_entry_point(const optimizer::Phase& phase,
                                 const optimizer::ResidentKernel& kernel);

/// Returns the resident kernels of some phases, and the functions that they call.
///
/// After the layout's arguments, each takes the buffer for samples and their offset in bytes, the
/// counters and which set of them to use, the time, and how often to repeat its tasks. One that
/// `may_fail` then takes a `LoopReader`'s buffer for failures, and the time of the simulation.
std::string write_resident_kernels(const allocation::Plan& plan,
                                   const std::vector<allocation::PhaseId>& phases);

}  // namespace pinion::opencl
