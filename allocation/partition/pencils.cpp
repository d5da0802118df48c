#include "allocation/partition/pencils.hpp"

#include <limits>
#include <utility>

#include "allocation/partition/exchanges.hpp"
#include "allocation/partition/footprint.hpp"

namespace pinion::allocation {
namespace {

/// The work of one pass, in bytes that are computed.
struct Workload {
  double total = 0;
  /// What the total would be if all members had as much, for their fractions, as the busiest. The
  /// bytes that a member receives count too.
  double at_busiest = 0;
};

Workload workload_of(const optimizer::KernelCircuit& circuit, const Members& members,
                     const GridCut& cut) {
  // A byte crosses two buses and the network, which takes about as long as computing this many.
  constexpr double cost_of_received_byte = 4;
  const Layout layout = lay_out_slabs(circuit, members, cut);
  Workload workload;
  for (std::size_t member = 0;
       const optimizer::KernelCircuit& shard : plan_exchanges(circuit, layout, members.size())) {
    double computed = 0;
    double received = 0;
    for (const optimizer::Task& task : shard.phases[shard.step_phases[0]].tasks) {
      if (task.kind == optimizer::Task::receive) received += exchanged_bytes(circuit, task);
      if (!task.computes()) continue;
      const double fraction = static_cast<double>(task.shard_task->region.area()) /
                              static_cast<double>(region_of(circuit, task).area());
      for (const RegisterId id : task.writes)
        computed += fraction * static_cast<double>(circuit.buffer_bytes(id));
    }
    workload.total += computed;
    workload.at_busiest =
        std::max(workload.at_busiest,
                 (computed + cost_of_received_byte * received) / cut.fractions[member++]);
  }
  return workload;
}

}  // namespace

std::size_t choose_pencils_per_slab(const optimizer::KernelCircuit& circuit, const Members& members,
                                    GridCut cut, Partition wanted) {
  if (wanted == Partition::slabs || members.size() == 1) return 1;
  std::size_t best = 1;
  double least = std::numeric_limits<double>::infinity();
  if (wanted == Partition::automatic) {
    // Whole runs of an ensemble need no traffic, however slow the network is.
    if (std::cmp_greater_equal(cut.ensemble_size, members.size())) return 1;
    // Slabs are thin if their halos are over a tenth of them, or if their rows are too few to be
    // shared evenly. Pencils need more messages and kernels, so they must gain a tenth.
    cut.pencils_per_slab = 1;
    const Workload slabs = workload_of(circuit, members, cut);
    if (slabs.at_busiest <= 1.4 * slabs.total) return 1;
    least = 0.9 * slabs.at_busiest;
  }
  for (cut.pencils_per_slab = 2; cut.pencils_per_slab <= members.size(); ++cut.pencils_per_slab) {
    if (members.size() % cut.pencils_per_slab != 0) continue;
    const double work = workload_of(circuit, members, cut).at_busiest;
    if (work >= least) continue;
    least = work;
    best = cut.pencils_per_slab;
  }
  return best;
}

}  // namespace pinion::allocation
