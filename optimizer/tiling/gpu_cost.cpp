#include "optimizer/tiling/gpu_cost.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

// One compute unit of an H100. These and the weights below were fitted to timings, as
// docs/internals/kernels.md describes.
constexpr double cycle_seconds = 0.55e-9;
constexpr double warp_instructions_per_cycle = 4;
constexpr double cycles_per_dependent_instruction = 1.3;
constexpr double bytes_per_cycle = 12.5;
constexpr double bytes_per_cycle_unprefetched = 11;
constexpr double bytes_per_cycle_prefetched = 13;
constexpr double cache_bytes = 32e6;

constexpr double register_file = 65536;
constexpr double max_registers = 255;
constexpr double schedulers = 4;
constexpr double max_warps = 64;
constexpr double max_groups = 32;
constexpr double warp_items = 32;

double count(const Shape& shape) { return static_cast<double>(element_count(shape)); }

/// Like the largest of them, but they never overlap perfectly.
double overlapped(double a, double b, double c) {
  return std::cbrt(a * a * a + b * b * b + c * c * c);
}

double registers_allowed(double items) { return std::min(max_registers, register_file / items); }

/// How many groups a compute unit holds at once.
double resident_groups(double registers, double warps) {
  const double fitting =
      schedulers * std::floor(register_file / schedulers / warp_items / registers);
  return std::clamp(std::floor(std::min(fitting, max_warps) / warps), 1.0, max_groups);
}

}  // namespace

GpuCost::GpuCost(const Kernel& kernel, const Pipeline& pipeline, const Target& target)
    : kernel_(kernel), pipeline_(pipeline), target_(target), traffic_(traffic_of(kernel, target)) {
  for (const Stage& stage : pipeline.stages) {
    for (ir::NodeId id : stage.nodes) {
      const ir::Node& node = kernel.graph[id];
      instructions_ += static_cast<double>(cost_of(kernel.graph, node));
      if (node.is_given() || pipeline.is_fetched(kernel.graph, node)) ++inputs_;
    }
    for (ir::NodeId id : stage.sinks)
      instructions_ += static_cast<double>(cost_of(kernel.graph, kernel.graph[id]));
    working_values_ = std::max(working_values_, static_cast<double>(stage.results.size()));
  }
  kept_rows_ = inputs_;  // Each is fetched a row early.
  for (const auto& [id, window] : pipeline.windows)
    kept_rows_ += static_cast<double>(window.rows - 1);
  if (target.precision == Precision::f64) instructions_ *= 2;
}

double GpuCost::fetches(const Tile& tile) const {
  return inputs_ * count(tile.cells) / static_cast<double>(tile.cells.back());
}

double GpuCost::registers(const Tile& tile, double published) const {
  constexpr double for_indices = 46;
  const double words = static_cast<double>(target_.real_bytes()) / 4;
  if (!tile.streams) return for_indices + words * count(tile.cells) * 1.92 * working_values_;
  return for_indices + 0.79 * static_cast<double>(pipeline_.stages.size()) +
         words *
             (count(tile.cells) * (1.34 * kept_rows_ + 0.6 * working_values_) + 0.56 * published);
}

bool GpuCost::fits_registers(const Tile& tile, std::int64_t items) const {
  // The compiler can squeeze a little before it spills much.
  return registers(tile, 0) <= 1.2 * registers_allowed(static_cast<double>(items));
}

double GpuCost::uncached_fraction() const {
  return traffic_.read + traffic_.written < cache_bytes ? 0.25 : 1;
}

double GpuCost::plain(const Tile& tile) const {
  const auto units = static_cast<double>(target_.compute_units);
  const double groups = count(tile_counts(kernel_.domain, tile.owned));
  const double warps = std::ceil(groups / units) * std::ceil(count(tile.items) / warp_items);
  const double per_item =
      30 + count(tile.cells) * (instructions_ + static_cast<double>(kernel_.inputs.size()));
  // Each further row of a work-item scatters its accesses a little more.
  const double rows =
      tile.cells.empty() ? 1 : count(tile.cells) / static_cast<double>(tile.cells.back());
  const double bytes =
      (traffic_.read + traffic_.written) * uncached_fraction() * (0.99 + 0.01 * rows);
  return target_.launch_seconds +
         cycle_seconds * std::max({per_item * warps / warp_instructions_per_cycle,
                                   per_item * cycles_per_dependent_instruction,
                                   bytes / units / bytes_per_cycle});
}

double GpuCost::windowed(const Tile& tile, const std::vector<NeighbourReads>& reads) const {
  const double items = count(tile.items);
  const double warps = items / warp_items;
  const double groups = count(tile_counts(kernel_.domain, tile.owned));
  const ir::Interval& halo = pipeline_.halo[0];
  const double rows = tile.streams ? static_cast<double>(tile.owned[0] + halo.high - halo.low) : 1;
  double shuffles = 0;
  double published = 0;
  for (const NeighbourReads& stage : reads) {
    shuffles += static_cast<double>(stage.shuffles);
    published += static_cast<double>(stage.through_local_memory.size());
  }

  // For one row of one group. Code gets worse well before the registers run out.
  const double wanted = registers(tile, published);
  const double slowdown = 1 + 1.3 * std::max(wanted / registers_allowed(items) - 0.63, 0.0);
  const double instructions = slowdown * (6 + count(tile.cells) * instructions_ + shuffles +
                                          5.3 * published + 28 * fetches(tile));
  const double reread =
      std::max(groups * rows * items * count(tile.cells) / count(kernel_.domain) - 1, 0.0);
  const double bytes =
      (traffic_.read * (1 + 1.4 * reread) + traffic_.written) * uncached_fraction() / groups / rows;
  const double bandwidth =
      tile.prefetches ? bytes_per_cycle_prefetched : bytes_per_cycle_unprefetched;
  const auto wave = [&](double together) {
    if (together == 0) return 0.0;
    return overlapped(together * warps * instructions / warp_instructions_per_cycle,
                      instructions * cycles_per_dependent_instruction,
                      together * bytes / bandwidth);
  };

  // The registers, and so the groups in a wave, are only a guess: this averages over three.
  const double per_unit = std::ceil(groups / static_cast<double>(target_.compute_units));
  double cycles = 0;
  for (const double error : {0.88, 1.0, 1.12}) {
    const double resident =
        resident_groups(std::min(wanted * error, registers_allowed(items)), warps);
    cycles +=
        (std::floor(per_unit / resident) * wave(resident) + wave(std::fmod(per_unit, resident))) /
        3;
  }
  return target_.launch_seconds + rows * cycles * cycle_seconds;
}

}  // namespace pinion::optimizer
