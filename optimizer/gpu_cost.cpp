#include "optimizer/gpu_cost.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/stencil.hpp"

namespace pinion::optimizer {
namespace {

// The cost model's machine, for one compute unit. docs/performance.md says how the figures were
// fitted.
constexpr double launch_seconds = 4.5e-6;
constexpr double cycle_seconds = 0.55e-9;
constexpr double warp_instructions_per_cycle = 3.2;
constexpr double bytes_per_second = 22e9;
constexpr double memory_latency_cycles = 700;
constexpr double register_file = 65536;
constexpr double most_registers = 255;
constexpr double most_items = 2048;
constexpr double most_groups = 32;
constexpr double warp_items = 32;

double count(const Shape& shape) { return static_cast<double>(element_count(shape)); }

/// Like the larger of the two, but they never overlap perfectly.
double overlapped(double a, double b) { return std::cbrt(a * a * a + b * b * b); }

}  // namespace

GpuCost::GpuCost(const Kernel& kernel, const Pipeline& pipeline, const Target& target)
    : kernel_(kernel), pipeline_(pipeline), target_(target), traffic_(traffic_of(kernel, target)) {
  for (const Stage& stage : pipeline.stages) {
    for (ir::NodeId id : stage.nodes) {
      const ir::Node& node = kernel.graph[id];
      instructions_ += static_cast<double>(cost_of(kernel.graph, node));
      if (node.is_given()) ++kept_rows_;  // Fetched a row early.
    }
    working_values_ = std::max(working_values_, static_cast<double>(stage.results.size()));
  }
  for (const auto& [id, window] : pipeline.windows)
    kept_rows_ += static_cast<double>(window.rows - 1);
  if (target.precision == Precision::f64) instructions_ *= 2;
}

double GpuCost::registers(const Tile& tile) const {
  const double values = tile.streams ? kept_rows_ + working_values_ + 1 : 2 * working_values_ + 1;
  return 28 + values * count(tile.cells) * static_cast<double>(target_.real_bytes()) / 4;
}

bool GpuCost::fits_registers(const Tile& tile, std::int64_t items) const {
  return registers(tile) <= std::min(most_registers, register_file / static_cast<double>(items));
}

double GpuCost::plain(const Tile& tile) const {
  const auto units = static_cast<double>(target_.compute_units);
  const double groups = count(tile_counts(kernel_.domain, tile.owned));
  const double warps = std::ceil(groups / units) * std::ceil(count(tile.items) / warp_items);
  const double per_item =
      30 + count(tile.cells) * (instructions_ + 2 * static_cast<double>(kernel_.inputs.size()));
  const double compute =
      per_item * std::max(warps / warp_instructions_per_cycle, 4.0) * cycle_seconds;
  return launch_seconds +
         overlapped(compute, (traffic_.read + traffic_.written) / (units * bytes_per_second));
}

double GpuCost::windowed(const Tile& tile, const std::vector<Needs>& needs,
                         const Exchange& exchange) const {
  const auto units = static_cast<double>(target_.compute_units);
  const double items = count(tile.items);
  const double groups = count(tile_counts(kernel_.domain, tile.owned));
  const double rows =
      tile.streams
          ? static_cast<double>(tile.owned[0] + pipeline_.halo[0].high - pipeline_.halo[0].low)
          : 1;

  double per_row =
      20 + count(tile.cells) * instructions_ + 10 * static_cast<double>(exchange.rounds.size());
  for (const Needs& stage : needs) {
    per_row += 2 * static_cast<double>(stage.shuffles) +
               4 * static_cast<double>(stage.through_local_memory.size());
  }

  const double resident = std::floor(
      std::min({register_file / (registers(tile) * items), most_items / items, most_groups}));
  const double per_unit = std::ceil(groups / units);
  const double waves = std::ceil(per_unit / resident);
  const double issue = per_unit * items / warp_items * per_row / warp_instructions_per_cycle;
  const double latency = waves * std::max(2 * per_row, memory_latency_cycles);
  const double compute = rows * overlapped(issue, latency) * cycle_seconds;

  // Neighbouring tiles find part of each other's halo in the cache.
  const double reread = groups * rows * items * count(tile.cells) / count(kernel_.domain);
  const double memory = (traffic_.read * (1 + 0.5 * std::max(reread - 1, 0.0)) + traffic_.written) /
                        (units * bytes_per_second);
  return launch_seconds + overlapped(compute, memory);
}

}  // namespace pinion::optimizer
