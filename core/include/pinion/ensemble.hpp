#pragma once

#include <pinion/circuit.hpp>

namespace pinion {

/// Many runs of one circuit, its **members**, which share their kernels.
struct Ensemble {
  static constexpr std::int64_t max_members = 1 << 24;

  /// The values that a scalar param takes.
  struct Sweep {
    std::string param{};
    std::vector<double> values{};
  };

  /// There is a member for each combination of values. The first sweep varies slowest.
  std::vector<Sweep> sweeps{};
  /// Gives so many members for each combination, and every member its own random values. Without
  /// it, all members draw the same ones.
  std::optional<std::int64_t> members{};
  /// Further params that get an axis of members, with their one value for all. Each member then has
  /// its own gradient with respect to them.
  std::vector<std::string> separate{};
};

/// Returns a circuit that runs all members of an ensemble. Each of its states and probes, and each
/// swept param, has a new first axis over the members. Its other params and its sensors are shared.
Circuit make_ensemble(const Circuit& circuit, const Ensemble& ensemble);

}  // namespace pinion
