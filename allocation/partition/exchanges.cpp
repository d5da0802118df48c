#include "allocation/partition/exchanges.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using optimizer::all_rows;
using optimizer::KernelCircuit;
using optimizer::ShardTask;
using optimizer::Task;
using TaskList = std::vector<Task>;

/// Moves each send to just after the task that writes its rows, but not into or out of a loop.
void send_early(TaskList& tasks) {
  std::vector<TaskList> groups(1);
  std::map<RegisterId, std::size_t> written_in;
  std::size_t last_bound = 0;
  for (Task& task : tasks) {
    if (task.kind == Task::send) {
      groups[std::max(written_in[task.reads[0]], last_bound)].push_back(std::move(task));
      continue;
    }
    if (task.bounds_loop()) last_bound = groups.size();
    for (RegisterId id : task.writes) written_in[id] = groups.size();
    groups.push_back({std::move(task)});
  }
  tasks.clear();
  for (TaskList& group : groups) std::ranges::move(group, std::back_inserter(tasks));
}

/// Returns the first value from `low` to `high` for which a monotonic condition holds. The
/// condition is assumed to hold for `high`.
template <class Condition>
std::int64_t first_where(std::int64_t low, std::int64_t high, const Condition& holds) {
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

class ExchangePlanner {
 public:
  ExchangePlanner(const KernelCircuit& whole, const Layout& layout, std::size_t members)
      : whole_(whole), layout_(layout), members_(members) {
    for (const optimizer::Phase& phase : whole.phases) {
      for (const auto& [to, from] : phase.buffer_swaps) changing_.insert({to, from});
    }
    for (const optimizer::Port& port : whole.sensors) {
      for (RegisterId plane : whole.fields[port.field].planes) changing_.insert(plane);
      changing_.insert(port.rings.begin(), port.rings.end());
    }
  }

  std::vector<KernelCircuit> plan() {
    KernelCircuit blank{.target = whole_.target,
                        .registers = whole_.registers,
                        .calls = whole_.calls,
                        .loops = whole_.loops,
                        .max_iterations = whole_.max_iterations,
                        .phases = whole_.phases,
                        .step_phases = whole_.step_phases};
    for (optimizer::Phase& phase : blank.phases) phase.tasks.clear();
    shards_.assign(members_, blank);
    for (PhaseId id = 0; id < whole_.phases.size(); ++id) plan_phase(id);
    for (std::size_t member = 0; member < members_; ++member) {
      for (optimizer::Phase& phase : shards_[member].phases) {
        if (!phase.calls_host) send_early(phase.tasks);
      }
      size_buffers(member);
    }
    return std::move(shards_);
  }

 private:
  using MemberRegister = std::pair<std::size_t, RegisterId>;

  /// A send and its matching receive. `number` identifies the pair.
  struct RowTransfer {
    RegisterId plane;
    Rows rows;
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t number;
  };

  /// The position of a task in the whole circuit.
  struct TaskPosition {
    PhaseId phase;
    std::size_t task;
  };

  void plan_phase(PhaseId id) {
    const optimizer::Phase& phase = whole_.phases[id];
    fetched_.clear();
    for (std::size_t number = 0; number < phase.tasks.size(); ++number) {
      // With CPU kernels the order of the tasks is not fixed, so no task can rely on a halo that
      // another has fetched.
      if (phase.calls_host) fetched_.clear();
      const Task& task = phase.tasks[number];
      if (task.kind == Task::upload) {
        for (std::size_t member = 0; member < members_; ++member)
          add({id, number}, member, layout_.owners[task.writes[0]][member]);
      } else if (task.bounds_loop()) {
        plan_loop_bound({id, number}, task);
      } else if (whole_.calls_host(task)) {
        for (std::size_t member = 0; member < members_; ++member) add({id, number}, member, {0, 1});
      } else {
        plan_task({id, number}, task, layout_.tasks[id][number]);
      }
    }
  }

  /// Every member decides for itself whether to repeat, and so gets the values that decide it.
  void plan_loop_bound(TaskPosition position, const Task& task) {
    const optimizer::Repeat& loop = whole_.loops[task.subject];
    RegisterIds deciding = task.kind == Task::repeat ? task.reads : RegisterIds{};
    for (const auto& [to, from] : loop.buffer_swaps) {
      if (task.kind == Task::end_repeat && to == loop.condition) deciding.push_back(from);
    }
    std::vector<RowTransfer> transfers;
    for (std::uint32_t member = 0; member < members_; ++member) {
      for (RegisterId id : deciding) {
        if (!whole_.registers[id].is_by_value)
          fetch(id, set_of({0, 1}), member, fetched_, transfers);
      }
    }
    add_sends(position, transfers);
    add_receives(position, transfers);
    for (std::size_t member = 0; member < members_; ++member) add(position, member, {0, 1});
    // A pass changes what the loop carries, and there may be no pass at all.
    fetched_.clear();
  }

  void plan_task(TaskPosition position, const Task& task, const RowRanges& ranges) {
    std::vector<RowTransfer> fetches;
    std::vector<RowTransfer> to_owners;
    RowRanges interiors = ranges;
    for (std::uint32_t member = 0; member < members_; ++member) {
      if (ranges[member].count == 0) continue;
      const std::vector<RowSet> read = rows_read(whole_, task, ranges[member]);
      if (whole_.phases[position.phase].steps > 0) fetch_once(task, read, member);
      interiors[member] = interior_of(task, ranges[member], member);
      for (std::size_t k = 0; k < read.size(); ++k)
        fetch(task.reads[k], read[k], member, fetched_, fetches);
      send_to_owners(task, ranges[member], member, to_owners);
    }
    add_sends(position, fetches);
    for (std::size_t member = 0; member < members_; ++member)
      add(position, member, interiors[member]);
    add_receives(position, fetches);
    for (std::size_t member = 0; member < members_; ++member) {
      for (const Rows& edge : runs_of(set_of(ranges[member]) - set_of(interiors[member])))
        add(position, member, edge);
    }
    add_sends(position, to_owners);
    add_receives(position, to_owners);
  }

  /// Fetches the inputs that no step changes in the `refresh` phase, instead of in every step.
  void fetch_once(const Task& task, const std::vector<RowSet>& read, std::uint32_t member) {
    std::vector<RowTransfer> transfers;
    for (std::size_t k = 0; k < read.size(); ++k) {
      const RegisterId id = task.reads[k];
      if (whole_.registers[id].kind != optimizer::Register::lasting || changing_.contains(id))
        continue;
      fetch(id, read[k], member, kept_, transfers);
      fetched_[{member, id}] += read[k];
    }
    const TaskPosition end{KernelCircuit::refresh, ShardTask::phase_end};
    add_sends(end, transfers);
    add_receives(end, transfers);
  }

  void fetch(RegisterId id, const RowSet& needed, std::uint32_t member,
             std::map<MemberRegister, RowSet>& present, std::vector<RowTransfer>& transfers) {
    const RowSet missing = needed - present[{member, id}];
    present[{member, id}] += needed;
    touched_[{member, swap_groups_[id]}] += needed;
    for (std::uint32_t peer = 0; peer < members_; ++peer) {
      if (peer == member) continue;
      for (const Rows& rows : runs_of(missing & set_of(layout_.owners[id][peer])))
        transfers.push_back({id, rows, peer, member, transfer_count_++});
    }
  }

  void send_to_owners(const Task& task, const Rows& rows, std::uint32_t member,
                      std::vector<RowTransfer>& transfers) {
    const std::vector<Rows> written = rows_written(whole_, task, rows);
    for (std::size_t k = 0; k < written.size(); ++k) {
      const RegisterId id = task.writes[k];
      const bool is_reduced =
          task.kind == Task::launch && is_reduction(whole_.kernels[task.subject], k);
      // A reduction's block results are few, and are stored by block number, so each member has
      // room for all of them.
      touched_[{member, swap_groups_[id]}] +=
          set_of(is_reduced ? all_rows(whole_.registers[id].shape) : written[k]);
      for (std::uint32_t peer = 0; peer < members_; ++peer) {
        if (peer == member) continue;
        for (const Rows& run : runs_of(set_of(written[k]) & set_of(layout_.owners[id][peer])))
          transfers.push_back({id, run, member, peer, transfer_count_++});
      }
    }
  }

  static bool is_reduction(const optimizer::Kernel& kernel, std::size_t output) {
    return kernel.graph[kernel.outputs[output]].op == ir::Op::reduce;
  }

  /// Returns the interior: the middle rows that a member can compute without fetching any. It is
  /// empty if those rows are too few to be worth a launch.
  Rows interior_of(const Task& task, const Rows& rows, std::size_t member) {
    const auto is_available = [&](std::int64_t first, std::int64_t end) {
      const std::vector<RowSet> read =
          rows_read(whole_, task, {first, std::min(end, rows.end()) - first});
      for (std::size_t k = 0; k < read.size(); ++k) {
        const RegisterId id = task.reads[k];
        if (!(read[k] - set_of(layout_.owners[id][member]) - fetched_[{member, id}]).empty())
          return false;
      }
      return true;
    };
    if (is_available(rows.first, rows.end())) return rows;
    if (task.kind != Task::launch) return {};
    const optimizer::Kernel& kernel = whole_.kernels[task.subject];
    const std::int64_t granule = std::max(region_granule(kernel, whole_.target),
                                          kernel.domain.size() == 1 ? optimizer::max_lanes : 1);
    const auto row = [&](std::int64_t part) { return rows.first + part * granule; };
    const std::int64_t parts = ceil_div(rows.count, granule);
    const std::int64_t middle = parts / 2;
    const std::int64_t first = first_where(
        0, middle, [&](std::int64_t part) { return is_available(row(part), row(middle)); });
    const std::int64_t end = first_where(middle, parts, [&](std::int64_t part) {
      return !is_available(row(middle), row(part + 1));
    });
    if (2 * (end - first) < parts) return {};
    return {row(first), std::min(row(end), rows.end()) - row(first)};
  }

  void add(TaskPosition position, std::size_t member, const Rows& rows) {
    if (rows.count == 0) return;
    Task task = whole_.phases[position.phase].tasks[position.task];
    task.shard_task = {position.task, rows};
    shards_[member].phases[position.phase].tasks.push_back(std::move(task));
  }

  void add_sends(TaskPosition position, const std::vector<RowTransfer>& transfers) {
    for (const auto& [plane, rows, from, to, number] : transfers)
      shards_[from].phases[position.phase].tasks.push_back(
          {Task::send, number, {plane}, {}, {}, ShardTask{position.task, rows, to}});
  }

  void add_receives(TaskPosition position, const std::vector<RowTransfer>& transfers) {
    for (const auto& [plane, rows, from, to, number] : transfers)
      shards_[to].phases[position.phase].tasks.push_back(
          {Task::receive, number, {}, {plane}, {}, ShardTask{position.task, rows, from}});
  }

  void size_buffers(std::size_t member) {
    for (RegisterId id = 0; id < whole_.registers.size(); ++id) {
      optimizer::Register& plane = shards_[member].registers[id];
      if (!plane.is_by_value)
        plane.local_rows = enclose(
            touched_[{member, swap_groups_[id]}] + set_of(layout_.owners[id][member]), plane.shape);
    }
  }

  const KernelCircuit& whole_;
  const Layout& layout_;
  std::size_t members_;
  RegisterIds swap_groups_ = swap_groups_of(whole_);
  std::set<RegisterId> changing_;
  std::vector<KernelCircuit> shards_;
  std::uint32_t transfer_count_ = 0;
  /// The rows that each member has fetched in the current phase.
  std::map<MemberRegister, RowSet> fetched_;
  /// The rows that each member fetches in `refresh`, and keeps through all steps.
  std::map<MemberRegister, RowSet> kept_;
  /// The rows that each member reads or writes, by member and swap group.
  std::map<MemberRegister, RowSet> touched_;
};

}  // namespace

std::vector<KernelCircuit> plan_exchanges(const KernelCircuit& whole, const Layout& layout,
                                          std::size_t members) {
  return ExchangePlanner(whole, layout, members).plan();
}

}  // namespace pinion::allocation
