#include "allocation/partition/shards.hpp"

#include <fmt/format.h>

#include <map>

#include "allocation/allocate.hpp"
#include "allocation/partition/exchanges.hpp"
#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Kernel;
using optimizer::KernelCircuit;
using optimizer::LocalRows;
using optimizer::ScheduleKind;
using optimizer::Target;
using optimizer::Task;
using optimizer::Tile;

/// Chooses a kernel's tile for a member's target. A reduction keeps the blocks of the whole plan,
/// so that its bits do not depend on where the slabs are cut.
std::optional<Tile> tile_for(Kernel kernel, std::int64_t rows, const Target& target,
                             const Target& planned) {
  if (const ir::Reduce* reduction = find_reduction(kernel)) {
    if (target.schedule_kind == planned.schedule_kind) return kernel.tile;
    return Tile{.owned = reduction->block, .streams = kernel.domain.size() > 1};
  }
  if (kernel.domain.size() > 1) kernel.domain[0] = rows;
  const std::vector<optimizer::RatedTile> tiles = rate_tiles(kernel, target);
  return tiles.empty() ? std::nullopt : std::optional(tiles[0].tile);
}

/// Gives a shard its own kernels and tables.
class ShardBuilder {
 public:
  ShardBuilder(const KernelCircuit& whole, KernelCircuit shard, const Target& target)
      : whole_(whole), shard_(std::move(shard)) {
    shard_.target = target;
  }

  /// Returns the finished shard, or nothing if a kernel does not fit the target.
  std::optional<KernelCircuit> build() {
    for (optimizer::Phase& phase : shard_.phases) {
      for (Task& task : phase.tasks) {
        if (task.kind == Task::upload) add_table(task);
        if (task.kind == Task::launch && !add_kernel(task)) return std::nullopt;
      }
    }
    return std::move(shard_);
  }

 private:
  void add_table(Task& task) {
    std::shared_ptr<const ir::Numbers> table = whole_.tables[task.subject];
    const Shape& shape = whole_.registers[task.writes[0]].shape;
    const Rows& rows = task.shard_task->rows;
    const std::int64_t row = element_count(optimizer::with_rows(shape, 1));
    if (rows != optimizer::all_rows(shape))
      table = std::make_shared<const ir::Numbers>(table->begin() + rows.first * row,
                                                  table->begin() + rows.end() * row);
    task.subject = shard_.tables.size();
    shard_.tables.push_back(std::move(table));
  }

  /// Returns the stored rows of each register that a task reads or writes. Testing for rows that
  /// wrap round the end of a plane slows a GPU by 7%, so an interior gets ranges that do not wrap.
  std::vector<LocalRows> local_rows_for(const Task& task) const {
    std::vector<RowSet> touched = rows_read(whole_, task, task.shard_task->rows);
    for (const Rows& rows : rows_written(whole_, task, task.shard_task->rows))
      touched.push_back(set_of(rows));
    std::vector<LocalRows> all;
    for (const RegisterIds* ids : {&task.reads, &task.writes}) {
      for (RegisterId id : *ids) {
        const RowSet& rows = touched[all.size()];
        const optimizer::Register& plane = shard_.registers[id];
        LocalRows& local_rows = all.emplace_back(plane.local_rows);
        const std::int64_t period = optimizer::row_period(plane.shape);
        if (shard_.target.schedule_kind != ScheduleKind::gpu || !local_rows ||
            local_rows->end() <= period || plane.shape.size() < 2 ||
            2 * count_of(rows) <= local_rows->count)
          continue;
        if ((rows - set_of({0, local_rows->end() - period})).empty()) local_rows->first -= period;
        if ((rows - set_of({plane.local_rows->first, period})).empty())
          local_rows->count = period - local_rows->first;
      }
    }
    return all;
  }

  bool add_kernel(Task& task) {
    const Kernel& whole = whole_.kernels[task.subject];
    std::vector<LocalRows> local_rows = local_rows_for(task);
    // A GPU's tile streams through all of its rows, so an edge needs a short tile of its own. A
    // CPU's tile stops where the rows end, so all parts of the task share the tile chosen for the
    // first part, which is the interior.
    const std::int64_t rows = task.shard_task->rows.count;
    std::map<std::pair<std::vector<LocalRows>, std::int64_t>, std::uint32_t>& variants =
        variants_[task.subject];
    const auto [known, is_new] = variants.try_emplace(
        {local_rows, shard_.target.schedule_kind == ScheduleKind::gpu ? rows : 0},
        shard_.kernels.size());
    task.subject = known->second;
    if (!is_new) return true;

    const std::optional<Tile> tile = tile_for(whole, rows, shard_.target, whole_.target);
    if (!tile) return false;
    Kernel& kernel = shard_.kernels.emplace_back(whole);
    kernel.tile = *tile;
    kernel.local_rows = std::move(local_rows);
    if (variants.size() > 1) kernel.name += fmt::format("p{}", variants.size());
    return true;
  }

  const KernelCircuit& whole_;
  KernelCircuit shard_;
  /// The numbers of the shard's kernels: by the kernel of the whole plan, and then by the rows that
  /// its buffers store and the row count that it is tiled for.
  std::map<std::uint32_t, std::map<std::pair<std::vector<LocalRows>, std::int64_t>, std::uint32_t>>
      variants_;
};

}  // namespace

std::vector<Plan> make_shards(const Plan& whole, const Members& members, const Layout& layout,
                              const LatchAllocator& allocator) {
  std::vector<Plan> shards;
  for (const KernelCircuit& without_kernels :
       plan_exchanges(whole.circuit, layout, members.size())) {
    std::optional<KernelCircuit> shard =
        ShardBuilder(whole.circuit, without_kernels, members[shards.size()].target).build();
    if (!shard) shard = ShardBuilder(whole.circuit, without_kernels, whole.circuit.target).build();
    shards.push_back(allocate(std::move(shard.value()), allocator));
    shards.back().is_out_of_order = whole.is_out_of_order;
  }
  return shards;
}

}  // namespace pinion::allocation
