#pragma once

#include <cstddef>
#include <cstdint>
#include <pinion/diagnostics.hpp>

namespace pinion::optimizer {

/// The switches that reach the optimizer.
struct Options {
  bool optimize = true;
  bool local_memory_merging = true;
  bool project_frame_merging = true;
  bool back_project_frame_merging = true;
  bool filter_adjoint_merging = true;
  bool fast_project_frame = true;
  bool resident_kernels = true;
  /// Whether the plan will be divided among devices, which rules out the kernels whose outputs
  /// cannot be divided by rows.
  bool is_divided = false;
  /// The most steps that one launch may compute.
  std::int64_t max_steps = 1;
  /// The most iterations of a loop without a count.
  std::int64_t max_iterations = 1'000'000;
  /// The most alternative ways of stepping to offer the tuner.
  std::size_t max_trials = 0;
  /// Whether `ir::verify` checks the result of every pass.
  bool verifies = false;
  PassObserver observer{};
};

}  // namespace pinion::optimizer
