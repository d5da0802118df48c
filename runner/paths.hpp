// Checks the files that a run will write against each other, and against the files that it reads.
#pragma once

#include "runner/options.hpp"

namespace pinion::runner {

/// The files of a run that `RunOptions` does not name.
struct OtherFiles {
  std::vector<std::string> model{};
  std::filesystem::path trace{};
};

/// Refuses a file that cannot be written, or that two outputs name. Only a format that holds
/// several fields can be shared. It also refuses to replace the model, a checkpoint with anything
/// but another, an HDF5 file of results with a checkpoint, or a file of which the run reads only a
/// part.
void check_paths(const RunOptions& options, const OtherFiles& others);

}  // namespace pinion::runner
