#pragma once

#include <set>
#include <string>

#include "allocation/resident_layout.hpp"

namespace pinion::opencl {

/// The words of device memory in which the groups of one launch count each other. A resident kernel
/// has two such sets: it uses one, and clears the other for the next launch.
constexpr std::int64_t counter_words = 96;

std::string resident_entry_point(const optimizer::Phase& phase,
                                 const optimizer::ResidentKernel& kernel);

/// Writes a resident kernel, after a function for each of its kernels that is not in `written`.
///
/// After the layout's arguments it takes the buffer for samples and their offset in bytes, the
/// counters and which set of them to use, the time, and how often to repeat its tasks.
std::string write_resident_kernel(const allocation::Plan& plan, allocation::PhaseId phase,
                                  const optimizer::ResidentKernel& kernel,
                                  std::set<std::uint32_t>& written);

}  // namespace pinion::opencl
