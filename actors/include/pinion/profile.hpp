// Where a simulation's time has gone. docs/how-to/diagnostics.md explains the figures.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinion {

struct KernelProfile {
  std::string name{};
  /// The phase that launches the kernel, such as "step", "steps4" or "probe_mass".
  std::string phase{};
  /// The lines of the model that are fused into the kernel, such as "model.pin:3,5-7".
  std::string lines{};
  /// Whether this is a user's CPU kernel.
  bool is_on_host = false;
  std::int64_t count = 0;
  /// The total time of all its launches.
  double seconds = 0;
  /// The kernel's fraction of the time of all stepping kernels, or 0 if it is not part of a step.
  double share = 0;
  /// The number of bytes that one launch reads and writes.
  std::int64_t bytes = 0;
};

struct BuildPhase {
  std::string name{};
  double seconds = 0;
};

struct Profile {
  std::int64_t steps = 0;
  /// The kernels, slowest first.
  std::vector<KernelProfile> kernels{};
  /// The phases of the build, in the order in which each first ran.
  std::vector<BuildPhase> build{};
};

/// Formats a profile as a table.
std::string to_string(const Profile& profile);

}  // namespace pinion
