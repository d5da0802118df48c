#pragma once

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

/// Joins the MPI job if a command's words ask for one, and otherwise returns null. It returns on
/// rank 0 at once. Any other rank first lends its devices until the job ends.
std::shared_ptr<Ranks> join_job(const Command& command, const Words& words);

}  // namespace pinion::cli
