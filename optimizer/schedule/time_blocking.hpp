// Time blocking: computing several steps in one pass over memory.
#pragma once

#include <optional>
#include <string>

#include "optimizer/schedule/pass_list.hpp"

namespace pinion::optimizer {

/// Whether a kernel of so many steps would take the OpenCL compiler too long. That time delays the
/// first step.
bool is_too_long(const Assignments& step, std::int64_t steps, const Target& target);

/// Schedules the time blocks of 2 or more steps that are worth considering, shortest first.
std::vector<TimeBlock> schedule_blocks(const Assignments& step, const PassContext& context,
                                       PassLog& log);

/// Returns up to `max_count` copies of the blocks, each with another tile for its main kernel, for
/// the tuner to time. They are good by the cost model, and unlike each other.
std::vector<TimeBlock> promising_variants(const std::vector<TimeBlock>& blocks,
                                          const Target& target, std::size_t max_count);

/// If each step needs the whole of the step before, returns why, with the line of the model.
std::optional<std::string> find_obstacle(const Assignments& step);

}  // namespace pinion::optimizer
