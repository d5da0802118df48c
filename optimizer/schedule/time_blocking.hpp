// Time blocking: computing several steps in one pass over memory.
#pragma once

#include "optimizer/schedule/pass_list.hpp"

namespace pinion::optimizer {

/// Whether a kernel of so many steps would take the OpenCL compiler too long.
bool is_too_long(const Assignments& step, std::int64_t steps, const Target& target);

/// Schedules the time blocks of 2 or more steps that are worth considering, shortest first. Each is
/// like `single` but for its name and its steps.
std::vector<TimeBlock> schedule_blocks(const Candidate& single, const PassContext& context,
                                       PassLog& log);

/// Returns the blocks to step with, longest first: the fastest, and shorter ones for what is left
/// of a count. There are none unless they promise a clear gain over `seconds_per_step`.
std::vector<TimeBlock> choose_blocks(const std::vector<TimeBlock>& blocks, double seconds_per_step);

/// Returns up to `max_count` copies of the blocks, each with another tile for its main kernel, for
/// the tuner to time. They are good by the cost model, and unlike each other.
std::vector<TimeBlock> promising_variants(const std::vector<TimeBlock>& blocks,
                                          const Target& target, std::size_t max_count);

}  // namespace pinion::optimizer
