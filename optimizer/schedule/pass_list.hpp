// The order of the passes, and the driver that times, shows and verifies each.
#pragma once

#include "optimizer/passes/hoist.hpp"
#include "optimizer/schedule/candidate.hpp"
#include "optimizer/schedule/pass_log.hpp"

namespace pinion::optimizer {

/// What every pass may depend on, besides what it rewrites.
struct PassContext {
  const Target& target;
  const Options& options;
  /// Schedules the loops among some kernels. It is given from outside, since it runs the passes
  /// again.
  void (*schedule_loops)(KernelSequence&, const ir::Graph&, const PassContext&, PassLog&);
  /// The loops that have been scheduled, by their bodies and the formats of their operands. Many
  /// candidates contain each.
  using Loops = std::map<std::pair<std::shared_ptr<const Computation>, std::vector<NumberFormat>>,
                         std::shared_ptr<const ScheduledLoop>>;
  std::shared_ptr<Loops> loops = std::make_shared<Loops>();
  /// Whether the steps are the iterations of a loop.
  bool is_in_loop = false;

  /// False for the reference interpreter, which runs the circuit as it was written.
  bool has_device() const { return target.schedule_kind != ScheduleKind::host; }
  bool optimizes() const { return options.optimize && has_device(); }
  FusionLevel fusion_level() const {
    if (!optimizes()) return FusionLevel::none;
    return options.local_memory_merging ? FusionLevel::on_chip : FusionLevel::pointwise;
  }
};

/// Runs the passes that a circuit goes through once. A second result, if there is one, hoists less.
std::vector<CircuitParts> run_circuit_passes(const detail::CircuitData& circuit,
                                             const PassContext& context, PassLog& log);

/// Runs the passes that each candidate goes through, and returns the candidate with its kernels.
Candidate run_candidate_passes(Candidate candidate, const PassContext& context, PassLog& log);

}  // namespace pinion::optimizer
