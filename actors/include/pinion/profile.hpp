// Where a simulation's time has gone. docs/diagnostics.md explains the figures.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinion {

struct KernelProfile {
  std::string name{};
  /// "step", "steps4", "probe_mass", ...
  std::string phase{};
  /// The lines of the model that are fused in it: "model.pin:3,5-7".
  std::string lines{};
  /// Whether it is a user's CPU kernel.
  bool is_on_host = false;
  std::int64_t count = 0;
  /// Of all launches.
  double seconds = 0;
  /// Of the time of all kernels that step. It is 0 for any other.
  double share = 0;
  /// The size of what one launch reads and writes.
  std::int64_t bytes = 0;
};

struct BuildPhase {
  std::string name{};
  double seconds = 0;
};

struct Profile {
  std::int64_t steps = 0;
  /// Slowest first.
  std::vector<KernelProfile> kernels{};
  /// In the order in which each first ran.
  std::vector<BuildPhase> build{};
};

/// As a table.
std::string to_string(const Profile& profile);

}  // namespace pinion
