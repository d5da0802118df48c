#include "core/support/launched_process.hpp"

#include <cstdlib>
#include <utility>

namespace pinion {

LaunchedProcess launched_process() {
  for (const auto& [rank_name, count_name] :
       {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        std::pair{"PMI_RANK", "PMI_SIZE"}, std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    const char* rank = std::getenv(rank_name);
    const char* count = std::getenv(count_name);
    if (rank != nullptr && count != nullptr)
      return {std::strtol(rank, nullptr, 10), std::strtol(count, nullptr, 10)};
  }
  return {};
}

}  // namespace pinion
