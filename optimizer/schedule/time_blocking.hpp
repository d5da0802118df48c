// Computing several steps in one pass over memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/passes/passes.hpp"
#include "optimizer/schedule/schedule.hpp"

namespace pinion::optimizer {

/// Some steps, scheduled.
struct TimeBlock {
  std::int64_t steps = 1;
  Scheduled scheduled{};
  /// The state that each root is the new value of.
  RegisterIds computed{};
  /// States that only take over another state's value, and so its buffer.
  std::vector<BufferSwap> passed_on{};

  double seconds_per_step() const { return scheduled.seconds / static_cast<double>(steps); }
};

/// "step", "steps4"
std::string phase_name(std::int64_t steps);

TimeBlock schedule_step(const Step& step, const Target& target, FusionLevel depth, PassLog& log);

/// The OpenCL compiler's time, which delays the first step, grows with the kernel.
bool is_too_long(const Step& step, std::int64_t steps, const Target& target);

/// The blocks of 2 to `most_steps` steps that are worth considering.
std::vector<TimeBlock> schedule_blocks(const Step& step, std::int64_t max_steps,
                                       const Target& target, PassLog& log);

/// Up to `most` of the advances, with various tiles for their main kernels: good ones by the cost
/// model, and unlike each other.
std::vector<TimeBlock> promising_variants(const std::vector<TimeBlock>& step_phases,
                                          const Target& target, std::size_t most);

/// Why each step needs the whole of the step before, with the line of the model that does it.
std::optional<std::string> find_obstacle(const Step& step);

}  // namespace pinion::optimizer
