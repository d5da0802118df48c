#include "optimizer/schedule/residency.hpp"

#include <algorithm>
#include <set>

#include "optimizer/schedule/scheduled_loop.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {
namespace {

/// A group of this size runs on any GPU, however many registers its kernel needs.
constexpr std::int64_t max_resident_items = 256;
/// What a barrier across work-groups takes.
constexpr double barrier_seconds = 1.1e-6;
/// The OpenCL compiler slows down badly on a kernel of more operations.
constexpr std::size_t max_resident_operations = 4000;

std::int64_t count_tiles(const Kernel& kernel, const Tile& tile) {
  return element_count(tile_counts(kernel.domain, tile.owned));
}

/// Returns the device as a resident kernel uses it: with one small group on each of some units.
Target resident_target(Target target) {
  target.compute_units = target.max_resident_groups;
  target.max_group_items = std::min(target.max_group_items, max_resident_items);
  target.launch_seconds = 0;
  target.groups_per_unit = 1;
  return target;
}

/// Returns a kernel's best tile as a part of a resident kernel, if it is faster so than launched.
std::optional<RatedTile> as_resident_part(const FusedKernel& fused, const Target& target) {
  if (fused.loop && fused.loop->resident)
    return RatedTile{{}, fused.seconds - target.launch_seconds};
  // A GPU runs a larger kernel better with many groups on each unit, which only a launch gives it.
  const double max_launches = target.schedule_kind == ScheduleKind::gpu ? 4 : 16;
  if (fused.is_call || fused.seconds > max_launches * target.launch_seconds) return std::nullopt;
  const Target resident = resident_target(target);
  std::optional<RatedTile> best;
  for (RatedTile rated : rate_tiles(fused.kernel, resident)) {
    if (element_count(rated.tile.items) > resident.max_group_items) continue;
    // Every group computes a lone tile for itself, and so need not wait for another.
    if (resident.compute_units > 1 && count_tiles(fused.kernel, rated.tile) > 1)
      rated.seconds += barrier_seconds;
    if (rated.seconds < (best ? best->seconds : fused.seconds)) best = std::move(rated);
  }
  return best;
}

class RunJoiner {
 public:
  RunJoiner(KernelSequence& sequence, const Target& target, bool repeats)
      : sequence_(sequence), target_(target), repeats_(repeats) {}

  void add(std::size_t number) {
    const FusedKernel& fused = sequence_.kernels[number];
    const std::optional<RatedTile> part = as_resident_part(fused, target_);
    const std::size_t operations =
        fused.loop ? fused.loop->operations : fused.kernel.graph.operation_count();
    const std::int64_t loop_planes = fused.loop ? fused.loop->planes : 0;
    const auto arguments = std::ssize(planes_) + std::ssize(fused.reads) + std::ssize(fused.writes);
    if (!part || !fits_resident_kernel(operations_ + operations,
                                       arguments + loop_planes_ + loop_planes, target_))
      end_run();
    if (!part) return;
    if (parts_.empty()) first_ = number;
    parts_.push_back(*part);
    planes_.insert(fused.reads.begin(), fused.reads.end());
    planes_.insert(fused.writes.begin(), fused.writes.end());
    operations_ += operations;
    loop_planes_ += loop_planes;
  }

  /// Makes the kernels so far a resident kernel, if that saves time.
  void end_run() {
    ResidentKernel resident{first_, parts_.size()};
    const bool is_repeated = repeats_ && parts_.size() == sequence_.kernels.size();
    double seconds = 0;
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      const FusedKernel& fused = sequence_.kernels[first_ + k];
      const ResidentKernel own =
          fused.loop ? fused.loop->resident.value()
                     : ResidentKernel{.groups = count_tiles(fused.kernel, parts_[k].tile),
                                      .group_items = element_count(parts_[k].tile.items)};
      resident.groups = std::clamp(own.groups, resident.groups, target_.max_resident_groups);
      resident.group_items = std::max(resident.group_items, own.group_items);
      seconds += parts_[k].seconds - fused.seconds;
    }
    if (!is_repeated) seconds += target_.launch_seconds;
    // The estimates are rough, so the gain must be a good part of a launch.
    if (seconds < -0.25 * target_.launch_seconds) {
      sequence_.resident_kernels.push_back(resident);
      sequence_.seconds += seconds;
      for (std::size_t k = 0; k < parts_.size(); ++k) {
        sequence_.kernels[first_ + k].kernel.tile = parts_[k].tile;
        sequence_.kernels[first_ + k].seconds = parts_[k].seconds;
      }
    }
    parts_.clear();
    planes_.clear();
    operations_ = 0;
    loop_planes_ = 0;
  }

 private:
  KernelSequence& sequence_;
  const Target& target_;
  bool repeats_;
  std::size_t first_ = 0;
  std::vector<RatedTile> parts_;
  std::set<ir::NodeId> planes_;
  /// The planes that the run's loops use inside themselves.
  std::int64_t loop_planes_ = 0;
  std::size_t operations_ = 0;
};

}  // namespace

bool fits_resident_kernel(std::size_t operations, std::int64_t planes, const Target& target) {
  constexpr std::int64_t further_arguments = 6;
  return operations <= max_resident_operations && planes + further_arguments <= target.max_buffers;
}

KernelSequence schedule_for_residency(const ir::Computation& computation, const Target& target) {
  Target resident = resident_target(target);
  resident.launch_seconds = barrier_seconds;
  return retiled(schedule(computation, resident, FusionLevel::on_chip), target);
}

void keep_resident(KernelSequence& sequence, const Target& target, bool repeats) {
  RunJoiner joiner(sequence, target, repeats);
  for (std::size_t number = 0; number < sequence.kernels.size(); ++number) joiner.add(number);
  joiner.end_run();
}

}  // namespace pinion::optimizer
