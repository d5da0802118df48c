#include "allocation/partition/exchanges.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using optimizer::KernelCircuit;
using optimizer::ShardTask;
using optimizer::Task;
using TaskList = std::vector<Task>;

/// Moves each send to just after the task that writes its cells, but not into or out of a loop.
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
  struct Exchange {
    RegisterId plane;
    Region region;
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t number;
    Shape view{};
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
          plan_upload({id, number}, task.writes[0], member);
      } else if (task.bounds_loop()) {
        plan_loop_bound({id, number}, task);
      } else if (whole_.calls_host(task)) {
        for (std::size_t member = 0; member < members_; ++member)
          add({id, number}, member, Region::whole({}));
      } else {
        plan_task({id, number}, task, layout_.tasks[id][number]);
      }
    }
  }

  void plan_upload(TaskPosition position, RegisterId id, std::size_t member) {
    constexpr double max_piece_bytes = 2 << 20;
    const Region& own = layout_.owners[id][member];
    const auto max_area = static_cast<std::int64_t>(max_piece_bytes / bytes_of(whole_, id, 1));
    if (own.area() <= max_area) return add(position, member, own);
    const Box all{{own.rows.first, own.columns.first}, {own.rows.count, own.columns.count}};
    for (const Box& piece : contiguous_parts(all, max_area))
      add_receives(position, {{id, Region::of(piece), ShardTask::table_source,
                               static_cast<std::uint32_t>(member), exchange_count_++}});
  }

  /// Every member decides for itself whether to repeat, and so gets the values that decide it.
  void plan_loop_bound(TaskPosition position, const Task& task) {
    const optimizer::Repeat& loop = whole_.loops[task.subject];
    RegisterIds deciding = task.kind == Task::repeat ? task.reads : RegisterIds{};
    for (const auto& [to, from] : loop.buffer_swaps) {
      if (task.kind == Task::end_repeat && to == loop.condition) deciding.push_back(from);
    }
    std::vector<Exchange> exchanges;
    for (std::uint32_t member = 0; member < members_; ++member) {
      for (RegisterId id : deciding) {
        if (!whole_.registers[id].is_by_value)
          fetch(id, set_of(Region::whole({})), member, fetched_, exchanges);
      }
    }
    add_sends(position, exchanges);
    add_receives(position, exchanges);
    for (std::size_t member = 0; member < members_; ++member)
      add(position, member, Region::whole({}));
    // A pass changes what the loop carries, and there may be no pass at all.
    fetched_.clear();
  }

  void plan_task(TaskPosition position, const Task& task, const Regions& regions) {
    std::vector<Exchange> fetches;
    std::vector<Exchange> to_owners;
    Regions interiors = regions;
    const bool is_replicated = std::ranges::count(regions, region_of(whole_, task)) > 1;
    for (std::uint32_t member = 0; member < members_; ++member) {
      if (regions[member].is_empty()) continue;
      const std::vector<RegionSet> read = footprints_.read(task, regions[member]);
      if (whole_.phases[position.phase].steps > 0) fetch_once(task, read, member);
      interiors[member] = interior_of(task, regions[member], member);
      for (std::size_t k = 0; k < read.size(); ++k)
        fetch(task.reads[k], read[k], member, fetched_, fetches);
      if (!is_replicated) send_to_owners(task, regions[member], member, to_owners);
      for (RegisterId id : is_replicated ? task.writes : RegisterIds{}) {
        const RegionSet all = set_of(Region::whole(whole_.registers[id].shape));
        touched_[{member, swap_groups_[id]}] = fetched_[{member, id}] = all;
      }
    }
    add_sends(position, fetches);
    for (std::size_t member = 0; member < members_; ++member)
      add(position, member, interiors[member], interiors[member] != regions[member]);
    add_receives(position, fetches, true);
    for (std::size_t member = 0; member < members_; ++member) {
      for (const Region& edge : regions_of(set_of(regions[member]) - set_of(interiors[member])))
        add(position, member, edge);
    }
    add_sends(position, to_owners);
    add_receives(position, to_owners);
  }

  /// Fetches the inputs that no step changes in the `refresh` phase, instead of in every step.
  void fetch_once(const Task& task, const std::vector<RegionSet>& read, std::uint32_t member) {
    std::vector<Exchange> exchanges;
    for (std::size_t k = 0; k < read.size(); ++k) {
      const RegisterId id = task.reads[k];
      if (whole_.registers[id].kind != optimizer::Register::lasting || changing_.contains(id))
        continue;
      fetch(id, read[k], member, kept_, exchanges);
      fetched_[{member, id}] += read[k];
    }
    const TaskPosition end{KernelCircuit::refresh, ShardTask::phase_end};
    add_sends(end, exchanges);
    add_receives(end, exchanges);
  }

  void fetch(RegisterId id, const RegionSet& needed, std::uint32_t member,
             std::map<MemberRegister, RegionSet>& present, std::vector<Exchange>& exchanges) {
    const RegionSet missing = needed - present[{member, id}];
    present[{member, id}] += needed;
    touched_[{member, swap_groups_[id]}] += needed;
    for (const auto& [owner, region] : owned_by_others(id, missing, member))
      exchanges.push_back({id, region, owner, member, exchange_count_++});
  }

  /// Lists the parts of a set that other members own, each with its owner.
  std::vector<std::pair<std::uint32_t, Region>> owned_by_others(RegisterId id,
                                                                const RegionSet& cells,
                                                                std::uint32_t member) const {
    std::vector<std::pair<std::uint32_t, Region>> parts;
    const std::vector<Region> regions = regions_of(cells - set_of(layout_.owners[id][member]));
    for (std::uint32_t owner = 0; owner < members_; ++owner) {
      RegionSet owned;
      for (const Region& region : regions) {
        const Region shared = overlap_of(region, layout_.owners[id][owner]);
        if (!shared.is_empty()) owned += set_of(shared);
      }
      for (const Region& region : regions_of(owned)) parts.emplace_back(owner, region);
    }
    return parts;
  }

  void send_to_owners(const Task& task, const Region& region, std::uint32_t member,
                      std::vector<Exchange>& exchanges) {
    const std::vector<Written> written = footprints_.written(task, region);
    for (std::size_t k = 0; k < written.size(); ++k) {
      const RegisterId id = task.writes[k];
      const Region plane = Region::whole(whole_.registers[id].shape);
      const bool is_reduced =
          task.kind == Task::launch && is_reduction(whole_.kernels[task.subject], k);
      // A reduction's block results are few, and are stored by block number, so each member has
      // room for all of them.
      touched_[{member, swap_groups_[id]}] += is_reduced ? set_of(plane) : written[k].cells();
      for (const auto& [owner, part] : owned_by_others(id, written[k].cells(), member)) {
        if (!written[k].view.empty() && layout_.owners[id][owner] == plane) {
          exchanges.push_back(
              {id, written[k].region, member, owner, exchange_count_++, written[k].view});
          break;
        }
        exchanges.push_back({id, part, member, owner, exchange_count_++});
      }
    }
  }

  static bool is_reduction(const optimizer::Kernel& kernel, std::size_t output) {
    return kernel.graph[kernel.outputs[output]].op == ir::Op::reduce;
  }

  /// Whether a member can compute a region of a task without fetching anything.
  bool is_available(const Task& task, const Region& region, std::size_t member) {
    const std::vector<RegionSet> read = footprints_.read(task, region);
    for (std::size_t k = 0; k < read.size(); ++k) {
      const RegisterId id = task.reads[k];
      if (!(read[k] - set_of(layout_.owners[id][member]) - fetched_[{member, id}]).empty())
        return false;
    }
    return true;
  }

  /// Returns the interior: the middle cells that a member can compute without fetching any. It is
  /// empty if those cells are too few to be worth a launch.
  Region interior_of(const Task& task, const Region& region, std::size_t member) {
    if (is_available(task, region, member)) return region;
    if (task.kind != Task::launch) return {};
    const optimizer::Kernel& kernel = whole_.kernels[task.subject];
    const auto granule = [&](std::size_t axis) {
      return std::lcm(region_granule(kernel, whole_.target, axis),
                      optimizer::is_last_axis(kernel.domain, axis) ? optimizer::max_lanes : 1);
    };
    // Two launches must not write one vector, since they may run in any order.
    if (region.rows.first % granule(0) != 0) return {};
    const auto parts = [&](std::size_t axis) {
      return ceil_div(region.along(axis).count, granule(axis));
    };
    const auto with_parts = [&](Region other, std::size_t axis, std::int64_t first,
                                std::int64_t end) {
      const AxisRange& all = region.along(axis);
      other.along(axis) = {all.first + first * granule(axis),
                           std::min(end * granule(axis), all.count) - first * granule(axis)};
      return other;
    };
    // The interior starts as the middle part, and grows along one axis and then the other.
    const std::size_t axes = layout_.has_columns ? optimizer::divided_axes : 1;
    Region interior = region;
    for (std::size_t axis = 0; axis < axes; ++axis)
      interior = with_parts(interior, axis, parts(axis) / 2, parts(axis) / 2 + 1);
    if (!is_available(task, interior, member)) return {};
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const std::int64_t middle = parts(axis) / 2;
      const std::int64_t first = first_where(0, middle, [&](std::int64_t part) {
        return is_available(task, with_parts(interior, axis, part, middle + 1), member);
      });
      const std::int64_t end = first_where(middle + 1, parts(axis), [&](std::int64_t part) {
        return !is_available(task, with_parts(interior, axis, first, part + 1), member);
      });
      interior = with_parts(interior, axis, first, end);
    }
    return 2 * interior.area() < region.area() ? Region{} : interior;
  }

  void add(TaskPosition position, std::size_t member, const Region& region, bool overlaps = false) {
    if (region.is_empty()) return;
    Task task = whole_.phases[position.phase].tasks[position.task];
    task.shard_task = {.task = position.task, .region = region, .overlaps = overlaps};
    shards_[member].phases[position.phase].tasks.push_back(std::move(task));
  }

  void add_sends(TaskPosition position, const std::vector<Exchange>& exchanges) {
    for (const auto& [plane, region, from, to, number, view] : exchanges)
      shards_[from].phases[position.phase].tasks.push_back(
          {Task::send, number, {plane}, {}, {}, ShardTask{position.task, region, to, false, view}});
  }

  void add_receives(TaskPosition position, const std::vector<Exchange>& exchanges,
                    bool overlaps = false) {
    for (const auto& [plane, region, from, to, number, view] : exchanges)
      shards_[to].phases[position.phase].tasks.push_back(
          {Task::receive,
           number,
           {},
           {plane},
           {},
           ShardTask{position.task, region, from, overlaps, view}});
  }

  /// A divided call takes whole buffers, so those must all store the same consecutive rows. Returns
  /// whether any has grown for that.
  bool match_rows_of_calls(std::size_t member) {
    bool has_grown = false;
    for (const optimizer::Phase& phase : shards_[member].phases) {
      for (const Task& task : phase.tasks) {
        const RegisterIds ids = registers_with_rows(whole_, task);
        PositionSet rows;
        for (RegisterId id : ids) rows += rows_of(touched_[{member, swap_groups_[id]}]);
        if (!rows.empty()) rows += boost::icl::hull(rows);
        for (RegisterId id : ids) {
          RegionSet& touched = touched_[{member, swap_groups_[id]}];
          has_grown = has_grown || rows_of(touched) != rows;
          touched = product_of(rows, set_of(optimizer::all_along(whole_.registers[id].shape, 1)));
        }
      }
    }
    return has_grown;
  }

  void size_buffers(std::size_t member) {
    for (RegisterId id = 0; id < whole_.registers.size(); ++id)
      touched_[{member, swap_groups_[id]}] += set_of(layout_.owners[id][member]);
    while (match_rows_of_calls(member)) {
    }
    for (RegisterId id = 0; id < whole_.registers.size(); ++id) {
      optimizer::Register& plane = shards_[member].registers[id];
      if (!plane.is_by_value)
        plane.local = enclose(touched_[{member, swap_groups_[id]}], plane.shape);
    }
  }

  const KernelCircuit& whole_;
  const Layout& layout_;
  std::size_t members_;
  Footprints footprints_{whole_, layout_.has_columns};
  RegisterIds swap_groups_ = swap_groups_of(whole_);
  std::set<RegisterId> changing_;
  std::vector<KernelCircuit> shards_;
  std::uint32_t exchange_count_ = 0;
  /// The cells that each member has fetched in the current phase.
  std::map<MemberRegister, RegionSet> fetched_;
  /// The cells that each member fetches in `refresh`, and keeps through all steps.
  std::map<MemberRegister, RegionSet> kept_;
  /// The cells that each member reads or writes, by member and swap group.
  std::map<MemberRegister, RegionSet> touched_;
};

}  // namespace

std::vector<KernelCircuit> plan_exchanges(const KernelCircuit& whole, const Layout& layout,
                                          std::size_t members) {
  return ExchangePlanner(whole, layout, members).plan();
}

}  // namespace pinion::allocation
