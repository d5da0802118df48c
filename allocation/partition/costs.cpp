#include "allocation/partition/costs.hpp"

#include <algorithm>

#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Task;

/// The fixed cost of a launch or a copy, however small it is.
constexpr double command_seconds = 10e-6;

struct LinkCost {
  double latency_seconds;
  double bytes_per_second;
};

constexpr LinkCost within_process{100e-6, 3e9};
constexpr LinkCost over_network{300e-6, 1e9};

}  // namespace

double Costs::on_primary(const Task& task) {
  const optimizer::Target& target = circuit_.target;
  if (task.kind == Task::launch) {
    const auto [known, is_new] = of_kernel_.try_emplace(task.subject);
    if (is_new) known->second = rate_tiles(circuit_.kernels[task.subject], target).at(0).seconds;
    return known->second;
  }
  // A transform, a sort or a product makes several passes over its planes.
  const double bytes_per_second =
      (target.schedule_kind == optimizer::ScheduleKind::gpu ? 3e9 : 1e9) *
      static_cast<double>(target.compute_units);
  double bytes = 0;
  for (const RegisterIds* ids : {&task.reads, &task.writes}) {
    for (RegisterId id : *ids) bytes += static_cast<double>(circuit_.buffer_bytes(id));
  }
  return bytes / bytes_per_second;
}

double Costs::of_task(const Task& task, const Region& region, std::size_t member) {
  const double fraction =
      static_cast<double>(region.area()) / static_cast<double>(region_of(circuit_, task).area());
  const double slowness = members_[primary_of(members_)].speed / members_[member].speed;
  return task.computes() && !circuit_.calls_host(task)
             ? command_seconds + on_primary(task) * fraction * slowness
             : 0;
}

double Costs::of_exchange(double bytes, std::size_t from, std::size_t to) const {
  const LinkCost& link =
      members_[from].process == members_[to].process ? within_process : over_network;
  return link.latency_seconds + bytes / link.bytes_per_second;
}

double Costs::of_step(const std::vector<Plan>& shards) {
  const PhaseId id = circuit_.step_phases[0];
  std::vector<double> clocks(shards.size());
  std::vector<std::size_t> done(shards.size());
  std::map<std::uint32_t, double> arrivals;
  const auto take_next = [&](std::size_t member) {
    const std::vector<Task>& tasks = shards[member].circuit.phases[id].tasks;
    if (done[member] == tasks.size()) return false;
    const Task& task = tasks[done[member]];
    const optimizer::ShardTask& part = *task.shard_task;
    double& clock = clocks[member];
    if (task.kind == Task::receive) {
      if (part.peer != optimizer::ShardTask::table_source && !arrivals.contains(task.subject))
        return false;
      clock = std::max(clock, arrivals[task.subject]) + command_seconds;
    } else if (task.kind == Task::send) {
      const double bytes = exchanged_bytes(circuit_, task);
      arrivals[task.subject] = clock + of_exchange(bytes, member, part.peer);
      clock += command_seconds + bytes / within_process.bytes_per_second / 2;
    } else {
      clock += of_task(circuit_.phases[id].tasks[part.task], part.region, member);
    }
    ++done[member];
    return true;
  };
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (std::size_t member = 0; member < shards.size(); ++member) {
      while (take_next(member)) has_moved = true;
    }
  }
  return std::ranges::max(clocks) / static_cast<double>(circuit_.phases[id].steps);
}

}  // namespace pinion::allocation
