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

/// Moves each send up to the task that writes its rows.
void send_early(TaskList& tasks) {
  std::vector<TaskList> groups(1);
  std::map<RegisterId, std::size_t> written_in;
  for (Task& task : tasks) {
    if (task.kind == Task::send) {
      groups[written_in[task.reads[0]]].push_back(std::move(task));
      continue;
    }
    for (RegisterId id : task.writes) written_in[id] = groups.size();
    groups.push_back({std::move(task)});
  }
  tasks.clear();
  for (TaskList& group : groups) std::ranges::move(group, std::back_inserter(tasks));
}

/// The least of `low` to `high` from which on a condition holds. It is taken to hold for `high`.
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
    }
  }

  std::vector<KernelCircuit> plan() {
    KernelCircuit blank{.target = whole_.target,
                        .registers = whole_.registers,
                        .calls = whole_.calls,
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
  using Holding = std::pair<std::size_t, RegisterId>;

  /// Rows on their way.
  struct Move {
    RegisterId plane;
    Rows rows;
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t number;
  };

  /// The place of a task in the whole circuit.
  struct Place {
    PhaseId phase;
    std::size_t task;
  };

  void plan_phase(PhaseId id) {
    const optimizer::Phase& phase = whole_.phases[id];
    fetched_.clear();
    for (std::size_t number = 0; number < phase.tasks.size(); ++number) {
      // With CPU kernels the order of the tasks is open, so none can count on another's halo.
      if (phase.calls_host) fetched_.clear();
      const Task& task = phase.tasks[number];
      if (task.kind == Task::upload) {
        for (std::size_t member = 0; member < members_; ++member)
          add({id, number}, member, layout_.owners[task.writes[0]][member]);
      } else if (whole_.calls_host(task)) {
        for (std::size_t member = 0; member < members_; ++member) add({id, number}, member, {0, 1});
      } else {
        plan_task({id, number}, task, layout_.tasks[id][number]);
      }
    }
  }

  void plan_task(Place place, const Task& task, const RowRanges& division) {
    std::vector<Move> fetches;
    std::vector<Move> returns;
    RowRanges interiors = division;
    for (std::uint32_t member = 0; member < members_; ++member) {
      if (division[member].count == 0) continue;
      const std::vector<RowSet> read = rows_read(whole_, task, division[member]);
      if (whole_.phases[place.phase].steps > 0) fetch_once(task, read, member);
      interiors[member] = interior_of(task, division[member], member);
      for (std::size_t k = 0; k < read.size(); ++k)
        fetch(task.reads[k], read[k], member, fetched_, fetches);
      send_home(task, division[member], member, returns);
    }
    add_sends(place, fetches);
    for (std::size_t member = 0; member < members_; ++member) add(place, member, interiors[member]);
    add_receives(place, fetches);
    for (std::size_t member = 0; member < members_; ++member) {
      for (const Rows& edge : runs_of(set_of(division[member]) - set_of(interiors[member])))
        add(place, member, edge);
    }
    add_sends(place, returns);
    add_receives(place, returns);
  }

  /// What no step changes is fetched when the circuit is refreshed.
  void fetch_once(const Task& task, const std::vector<RowSet>& read, std::uint32_t member) {
    std::vector<Move> moves;
    for (std::size_t k = 0; k < read.size(); ++k) {
      const RegisterId id = task.reads[k];
      if (whole_.registers[id].kind != optimizer::Register::lasting || changing_.contains(id))
        continue;
      fetch(id, read[k], member, kept_, moves);
      fetched_[{member, id}] += read[k];
    }
    const Place end{KernelCircuit::refresh, ShardTask::phase_end};
    add_sends(end, moves);
    add_receives(end, moves);
  }

  void fetch(RegisterId id, const RowSet& needed, std::uint32_t member,
             std::map<Holding, RowSet>& had, std::vector<Move>& moves) {
    const RowSet missing = needed - had[{member, id}];
    had[{member, id}] += needed;
    touched_[{member, families_[id]}] += needed;
    for (std::uint32_t peer = 0; peer < members_; ++peer) {
      if (peer == member) continue;
      for (const Rows& rows : runs_of(missing & set_of(layout_.owners[id][peer])))
        moves.push_back({id, rows, peer, member, moves_++});
    }
  }

  void send_home(const Task& task, const Rows& rows, std::uint32_t member,
                 std::vector<Move>& moves) {
    const std::vector<Rows> written = rows_written(whole_, task, rows);
    for (std::size_t k = 0; k < written.size(); ++k) {
      const RegisterId id = task.writes[k];
      const bool is_reduced =
          task.kind == Task::launch && is_reduction(whole_.kernels[task.subject], k);
      // Results of blocks are few, and are stored by their numbers.
      touched_[{member, families_[id]}] +=
          set_of(is_reduced ? all_rows(whole_.registers[id].shape) : written[k]);
      for (std::uint32_t peer = 0; peer < members_; ++peer) {
        if (peer == member) continue;
        for (const Rows& run : runs_of(set_of(written[k]) & set_of(layout_.owners[id][peer])))
          moves.push_back({id, run, member, peer, moves_++});
      }
    }
  }

  static bool is_reduction(const optimizer::Kernel& kernel, std::size_t output) {
    return kernel.graph[kernel.outputs[output]].op == ir::Op::reduce;
  }

  /// The rows round the middle that a member can compute with what it has, if they are worth a
  /// launch.
  Rows interior_of(const Task& task, const Rows& rows, std::size_t member) {
    const auto is_at_hand = [&](std::int64_t first, std::int64_t end) {
      const std::vector<RowSet> read =
          rows_read(whole_, task, {first, std::min(end, rows.end()) - first});
      for (std::size_t k = 0; k < read.size(); ++k) {
        const RegisterId id = task.reads[k];
        if (!(read[k] - set_of(layout_.owners[id][member]) - fetched_[{member, id}]).empty())
          return false;
      }
      return true;
    };
    if (is_at_hand(rows.first, rows.end())) return rows;
    if (task.kind != Task::launch) return {};
    const optimizer::Kernel& kernel = whole_.kernels[task.subject];
    const std::int64_t granule = std::max(region_granule(kernel, whole_.target),
                                          kernel.domain.size() == 1 ? optimizer::max_lanes : 1);
    const auto row = [&](std::int64_t part) { return rows.first + part * granule; };
    const std::int64_t parts = ceil_div(rows.count, granule);
    const std::int64_t middle = parts / 2;
    const std::int64_t first = first_where(
        0, middle, [&](std::int64_t part) { return is_at_hand(row(part), row(middle)); });
    const std::int64_t end = first_where(
        middle, parts, [&](std::int64_t part) { return !is_at_hand(row(middle), row(part + 1)); });
    if (2 * (end - first) < parts) return {};
    return {row(first), std::min(row(end), rows.end()) - row(first)};
  }

  void add(Place place, std::size_t member, const Rows& rows) {
    if (rows.count == 0) return;
    Task task = whole_.phases[place.phase].tasks[place.task];
    task.shard_task = {place.task, rows};
    shards_[member].phases[place.phase].tasks.push_back(std::move(task));
  }

  void add_sends(Place place, const std::vector<Move>& moves) {
    for (const auto& [plane, rows, from, to, number] : moves)
      shards_[from].phases[place.phase].tasks.push_back(
          {Task::send, number, {plane}, {}, {}, ShardTask{place.task, rows, to}});
  }

  void add_receives(Place place, const std::vector<Move>& moves) {
    for (const auto& [plane, rows, from, to, number] : moves)
      shards_[to].phases[place.phase].tasks.push_back(
          {Task::receive, number, {}, {plane}, {}, ShardTask{place.task, rows, from}});
  }

  void size_buffers(std::size_t member) {
    for (RegisterId id = 0; id < whole_.registers.size(); ++id) {
      optimizer::Register& plane = shards_[member].registers[id];
      if (!plane.is_by_value)
        plane.local_rows = enclose(
            touched_[{member, families_[id]}] + set_of(layout_.owners[id][member]), plane.shape);
    }
  }

  const KernelCircuit& whole_;
  const Layout& layout_;
  std::size_t members_;
  RegisterIds families_ = families_of(whole_);
  std::set<RegisterId> changing_;
  std::vector<KernelCircuit> shards_;
  std::uint32_t moves_ = 0;
  /// The rows that a member has fetched in this phase, and those that it keeps through all steps.
  std::map<Holding, RowSet> fetched_;
  std::map<Holding, RowSet> kept_;
  /// By family.
  std::map<Holding, RowSet> touched_;
};

}  // namespace

std::vector<KernelCircuit> plan_exchanges(const KernelCircuit& whole, const Layout& layout,
                                          std::size_t members) {
  return ExchangePlanner(whole, layout, members).plan();
}

}  // namespace pinion::allocation
