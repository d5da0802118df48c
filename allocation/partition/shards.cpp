#include "allocation/partition/shards.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "allocation/allocate.hpp"
#include "allocation/partition/divided_calls.hpp"
#include "allocation/partition/exchanges.hpp"
#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Kernel;
using optimizer::KernelCircuit;
using optimizer::LocalRanges;
using optimizer::ScheduleKind;
using optimizer::Target;
using optimizer::Task;
using optimizer::Tile;

/// Chooses a kernel's tile for a member's target. A reduction keeps the blocks of the whole plan,
/// so that its bits do not depend on where the slabs are cut.
std::optional<Tile> tile_for(Kernel kernel, const Region& region, const Target& target,
                             const Target& planned) {
  if (const ir::Reduce* reduction = find_reduction(kernel)) {
    if (target.schedule_kind == planned.schedule_kind) return kernel.tile;
    return Tile{.owned = reduction->block, .streams = kernel.domain.size() > 1};
  }
  if (kernel.domain.size() > 1) kernel.domain[0] = region.rows.count;
  // The length of the last axis decides the width of the vectors.
  if (kernel.takes_columns)
    kernel.domain[1] =
        std::max(region.columns.count,
                 kernel.domain.size() == 2 ? std::min(kernel.domain[1], optimizer::max_lanes) : 1);
  const std::vector<optimizer::RatedTile> tiles = rate_tiles(kernel, target);
  return tiles.empty() ? std::nullopt : std::optional(tiles[0].tile);
}

/// Remembers the results of `tile_for`, since most members need the same ones.
class TileChoices {
 public:
  explicit TileChoices(const Target& planned) : planned_(planned) {}

  /// `number` is the kernel's in the whole plan.
  std::optional<Tile> find(std::uint32_t number, const Kernel& kernel, const Region& region,
                           const Target& target) {
    auto& by_target = known_[{number, region.within(kernel.domain).counts}];
    const auto found = std::ranges::find(by_target, target, &Choice::first);
    if (found != by_target.end()) return found->second;
    return by_target.emplace_back(target, tile_for(kernel, region, target, planned_)).second;
  }

 private:
  using Choice = std::pair<Target, std::optional<Tile>>;

  const Target& planned_;
  std::map<std::pair<std::uint32_t, Shape>, std::vector<Choice>> known_;
};

/// Gives a shard its own kernels, calls and tables.
class ShardBuilder {
 public:
  ShardBuilder(const KernelCircuit& whole, Footprints& footprints, TileChoices& tiles,
               KernelCircuit shard, const Target& target)
      : whole_(whole), footprints_(footprints), tiles_(tiles), shard_(std::move(shard)) {
    shard_.target = target;
  }

  /// Returns the finished shard, or nothing if a kernel does not fit the target.
  std::optional<KernelCircuit> build() {
    for (optimizer::Phase& phase : shard_.phases) {
      for (Task& task : phase.tasks) {
        if (task.kind == Task::upload) add_table(task);
        if (!registers_with_rows(whole_, task).empty()) add_call(task);
        if (task.kind == Task::launch && !add_kernel(task)) return std::nullopt;
      }
    }
    return std::move(shard_);
  }

 private:
  void add_table(Task& task) {
    const Shape& shape = whole_.registers[task.writes[0]].shape;
    shard_.tables.push_back(std::make_shared<const ir::TableValues>(
        whole_.tables[task.subject]->in_box(shape, task.shard_task->region.within(shape))));
    task.subject = shard_.tables.size() - 1;
  }

  /// The call computes all rows that its buffers store. Those outside its region have no meaning,
  /// and are fetched before any task reads them.
  void add_call(Task& task) {
    const optimizer::Register& result = shard_.registers[task.writes[0]];
    const ir::Call call = for_rows(whole_.calls[task.subject].call,
                                   result.local[0].value_or(optimizer::all_along(result.shape, 0)));
    task.subject =
        std::ranges::find(shard_.calls, call, &optimizer::CallSite::call) - shard_.calls.begin();
    if (task.subject == shard_.calls.size()) shard_.calls.push_back({call});
  }

  /// Returns the stored ranges of each register that a task reads or writes. Testing for rows that
  /// wrap round the end of a plane slows a GPU by 7%, so an interior gets rows that do not wrap.
  std::vector<LocalRanges> local_ranges_for(const Task& task) const {
    std::vector<RegionSet> touched = footprints_.read(task, task.shard_task->region);
    for (const Written& written : footprints_.written(task, task.shard_task->region))
      touched.push_back(written.cells());
    std::vector<LocalRanges> all;
    for (const RegisterIds* ids : {&task.reads, &task.writes}) {
      for (RegisterId id : *ids) {
        const PositionSet rows = rows_of(touched[all.size()]);
        const optimizer::Register& plane = shard_.registers[id];
        std::optional<AxisRange>& local = all.emplace_back(plane.local)[0];
        const std::int64_t period = optimizer::period_of(plane.shape, 0);
        if (shard_.target.schedule_kind != ScheduleKind::gpu || !local || local->end() <= period ||
            plane.shape.size() < 2 || 2 * boost::icl::length(rows) <= local->count)
          continue;
        if ((rows - set_of(AxisRange{0, local->end() - period})).empty()) local->first -= period;
        if ((rows - set_of(AxisRange{plane.local[0]->first, period})).empty())
          local->count = period - local->first;
      }
    }
    return all;
  }

  bool add_kernel(Task& task) {
    Kernel kernel = whole_.kernels[task.subject];
    const Region& region = task.shard_task->region;
    kernel.local_ranges = local_ranges_for(task);
    kernel.takes_columns = region.columns != optimizer::all_along(kernel.domain, 1);
    // A GPU's tile streams through all of its rows, so an edge needs a short tile of its own. A
    // CPU's tile stops where the region ends, so all parts of the task share the tile chosen for
    // the first part, which is the interior.
    const bool is_gpu = shard_.target.schedule_kind == ScheduleKind::gpu;
    std::map<Variant, std::uint32_t>& variants = variants_[task.subject];
    const auto [known, is_new] =
        variants.try_emplace({kernel.local_ranges, kernel.takes_columns,
                              is_gpu ? region.within(kernel.domain).counts : Shape{}},
                             shard_.kernels.size());
    const std::uint32_t number = std::exchange(task.subject, known->second);
    if (!is_new) return true;

    const std::optional<Tile> tile = tiles_.find(number, kernel, region, shard_.target);
    if (!tile) return false;
    kernel.tile = *tile;
    if (variants.size() > 1) kernel.name += fmt::format("p{}", variants.size());
    shard_.kernels.push_back(std::move(kernel));
    return true;
  }

  /// The ranges that a kernel's buffers store, whether it takes columns, and the shape that it is
  /// tiled for.
  using Variant = std::tuple<std::vector<LocalRanges>, bool, Shape>;

  const KernelCircuit& whole_;
  Footprints& footprints_;
  TileChoices& tiles_;
  KernelCircuit shard_;
  /// The numbers of the shard's kernels, by the kernel of the whole plan.
  std::map<std::uint32_t, std::map<Variant, std::uint32_t>> variants_;
};

}  // namespace

std::vector<Plan> make_shards(const Plan& whole, const Members& members, const Layout& layout,
                              const LatchAllocator& allocator) {
  std::vector<Plan> shards;
  Footprints footprints(whole.circuit, layout.has_columns);
  TileChoices tiles(whole.circuit.target);
  for (const KernelCircuit& without_kernels :
       plan_exchanges(whole.circuit, layout, members.size())) {
    std::optional<KernelCircuit> shard =
        ShardBuilder(whole.circuit, footprints, tiles, without_kernels,
                     members[shards.size()].target)
            .build();
    if (!shard)
      shard = ShardBuilder(whole.circuit, footprints, tiles, without_kernels, whole.circuit.target)
                  .build();
    shards.push_back(allocate(std::move(shard.value()), allocator));
    shards.back().is_out_of_order = whole.is_out_of_order;
  }
  return shards;
}

}  // namespace pinion::allocation
