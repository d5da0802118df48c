#include "allocation/partition/partition.hpp"

#include <algorithm>
#include <numeric>

#include "allocation/memory.hpp"
#include "allocation/partition/costs.hpp"
#include "allocation/partition/footprint.hpp"
#include "allocation/partition/kernel_placement.hpp"
#include "allocation/partition/pencils.hpp"
#include "allocation/partition/shards.hpp"
#include "allocation/partition/slabs.hpp"
#include "core/support/messages.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Task;

/// Returns each member's fraction of the cells: proportional to its speed, but no more than its
/// limit. The limits must add up to 1 or more.
std::vector<double> fractions_within(const std::vector<double>& limits, const Members& members) {
  std::vector<std::size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t k) { return limits[k] / members[k].speed; });
  double left = 1;
  double speed = 0;
  for (const Member& member : members) speed += member.speed;
  std::vector<double> fractions(members.size());
  for (std::size_t k : order) {
    fractions[k] = std::min(limits[k], left * members[k].speed / speed);
    left -= fractions[k];
    speed -= members[k].speed;
  }
  return fractions;
}

/// Describes a member's part of the largest domain that steps: "rows 0 to 255 of [512, 512]".
std::string part_of(const Partitioning& partitioning, const optimizer::KernelCircuit& whole,
                    std::size_t member) {
  const PhaseId step = whole.step_phases[0];
  std::string text = "no rows";
  // Small domains, such as those of a reduction's partial results, are no part of the grid.
  std::int64_t largest = 0;
  for (const Task& task : whole.phases[step].tasks) {
    if (task.kind == Task::launch)
      largest = std::max(largest, element_count(whole.kernels[task.subject].domain) / 64);
  }
  for (std::size_t k = 0; k < whole.phases[step].tasks.size(); ++k) {
    const Task& task = whole.phases[step].tasks[k];
    if (task.kind != Task::launch) continue;
    const Shape& domain = whole.kernels[task.subject].domain;
    const Region& region = partitioning.layout.tasks[step][k][member];
    if (region.is_empty() || domain.empty() || element_count(domain) <= largest) continue;
    largest = element_count(domain);
    text = fmt::format("rows {} to {}", region.rows.first, region.rows.end() - 1);
    if (region.columns != optimizer::all_along(domain, 1))
      text += fmt::format(" and columns {} to {}", region.columns.first, region.columns.end() - 1);
    text += " of " + to_string(domain);
  }
  return text;
}

std::string kernels_of(const optimizer::KernelCircuit& shard) {
  std::vector<std::string> names;
  for (const Task& task : shard.phases[shard.step_phases[0]].tasks) {
    if (task.computes() && !shard.calls_host(task)) names.push_back(shard.name_of(task));
  }
  return names.empty() ? "no kernel" : fmt::to_string(fmt::join(names, ", "));
}

double bytes_received(const optimizer::KernelCircuit& shard) {
  double bytes = 0;
  for (const Task& task : shard.phases[shard.step_phases[0]].tasks) {
    if (task.kind == Task::receive) bytes += exchanged_bytes(shard, task);
  }
  return bytes;
}

}  // namespace

double memory_fraction(const Plan& plan, const Member& member) {
  const MemoryNeed need = memory_need(plan);
  return std::max(
      static_cast<double>(need.peak) / static_cast<double>(member.memory_bytes),
      static_cast<double>(need.largest) / static_cast<double>(member.largest_buffer_bytes));
}

Partitioning partition(const Plan& whole, const Members& members, Partition kind,
                       const LatchAllocator& allocator, std::int64_t ensemble_size) {
  constexpr int max_attempts = 8;
  Partitioning result{kind};
  std::vector<double> limits(members.size(), 1);
  GridCut cut{.fractions = fractions_within(limits, members), .ensemble_size = ensemble_size};
  if (kind != Partition::kernels) {
    cut.pencils_per_slab = choose_pencils_per_slab(whole.circuit, members, cut, kind);
    result.kind = cut.pencils_per_slab > 1 ? Partition::pencils : Partition::slabs;
  }
  for (int attempt = 0; attempt < max_attempts && !result.fits; ++attempt) {
    cut.fractions = fractions_within(limits, members);
    result.layout = kind == Partition::kernels ? lay_out_kernels(whole.circuit, members)
                                               : lay_out_slabs(whole.circuit, members, cut);
    result.shards = make_shards(whole, members, result.layout, allocator);
    result.fits = true;
    for (std::size_t k = 0; k < members.size(); ++k) {
      const double full = memory_fraction(result.shards[k], members[k]);
      if (full > 1) limits[k] = 0.99 * cut.fractions[k] / full;
      result.fits = result.fits && full <= 1;
    }
    if (kind == Partition::kernels || std::reduce(limits.begin(), limits.end()) < 1) break;
  }
  result.seconds = Costs(whole.circuit, members).of_step(result.shards);
  return result;
}

std::string describe(const Partitioning& partitioning, const Plan& whole,
                     const std::vector<std::string>& names) {
  const optimizer::KernelCircuit& circuit = whole.circuit;
  const bool cuts_grids = partitioning.kind != Partition::kernels;
  std::string text = "partition: " + Config{.partition = partitioning.kind}.get("partition");
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Plan& shard = partitioning.shards[k];
    text += fmt::format("\n  {}\n    {}; holds {}; receives {} every {}", names[k],
                        cuts_grids ? part_of(partitioning, circuit, k) : kernels_of(shard.circuit),
                        format_bytes(static_cast<double>(device_bytes(shard))),
                        format_bytes(bytes_received(shard.circuit)),
                        counted(circuit.phases[circuit.step_phases[0]].steps, "step"));
  }
  for (const auto& [phase, number] : partitioning.layout.gathered) {
    const Task& task = circuit.phases[phase].tasks[number];
    const Regions& regions = partitioning.layout.tasks[phase][number];
    text += fmt::format(
        "\n  {}{} in {} cannot be split, and is gathered on {}", circuit.name_of(task),
        task.origin.lines.empty() ? "" : " (" + task.origin.lines + ")", circuit.phases[phase].name,
        names[std::ranges::max_element(regions, {}, &Region::area) - regions.begin()]);
  }
  return text;
}

}  // namespace pinion::allocation
