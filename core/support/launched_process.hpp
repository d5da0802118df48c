// What mpirun or srun tells a process through its environment, and so before MPI has started.
#pragma once

namespace pinion {

struct LaunchedProcess {
  long rank = 0;
  /// How many processes were started together. It is 1 without a launcher.
  long count = 1;
};

LaunchedProcess launched_process();

}  // namespace pinion
