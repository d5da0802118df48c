#include "optimizer/tiling/gpu_cost.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

// One compute unit of an NVIDIA H100.
constexpr double cycle_seconds = 0.55e-9;
constexpr double register_file = 65536;
constexpr double max_registers = 255;
constexpr double schedulers = 4;
constexpr double max_warps = 64;
constexpr double warp_items = 32;
/// The least that a unit reads from the cache at once.
constexpr double piece_bytes = 64;

double count(const Shape& shape) { return static_cast<double>(element_count(shape)); }
double lanes_of(const Tile& tile) {
  return tile.cells.empty() ? 1 : static_cast<double>(tile.cells.back());
}
double warps_of(const Tile& tile) { return std::ceil(count(tile.items) / warp_items); }

}  // namespace

GpuCost::GpuCost(const Kernel& kernel, const Pipeline& pipeline, const Target& target)
    : kernel_(kernel), pipeline_(pipeline), target_(target), spanned_bytes_(kernel.domain.size()) {
  for (const auto& [input, offsets] : cell_.nearby_reads) {
    const auto bytes =
        static_cast<double>(target.buffer_bytes(kernel.domain, kernel.graph[input].format));
    for (std::size_t axis = 0; axis < kernel.domain.size(); ++axis) {
      const auto [low, high] =
          std::ranges::minmax(offsets, {}, [&](const Shape& offset) { return offset[axis]; });
      spanned_bytes_[axis] +=
          bytes * static_cast<double>(std::min(high[axis] - low[axis], std::ssize(offsets) - 1));
    }
  }
}

PatchWork GpuCost::work_of(const Tile& patch, const std::vector<NeighbourReads>& reads) const {
  PatchWork work{cell_.fetches * count(patch.cells) / lanes_of(patch), cell_.loads(patch.cells)};
  for (const NeighbourReads& stage : reads) {
    work.shuffles += static_cast<double>(stage.shuffles);
    work.published += static_cast<double>(stage.through_local_memory.size());
  }
  return work;
}

double GpuCost::registers_allowed(std::int64_t items) {
  return std::min(max_registers, register_file / static_cast<double>(items));
}

double GpuCost::registers(const Tile& tile, const PatchWork& work) const {
  const GpuWeights& w = weights_;
  const double cells = count(tile.cells);
  const double for_indices =
      w.base_registers + w.registers_per_buffer * static_cast<double>(kernel_.inputs.size());
  const double in_stage = cell_.live_values * (w.registers_per_live_lane * lanes_of(tile) +
                                               w.registers_per_live_cell * cells);
  if (!tile.streams)
    return for_indices + words_ * (in_stage + cells * (cell_.fetches + cell_.waiting_values));
  return for_indices + w.registers_to_stream +
         w.registers_per_stage * static_cast<double>(pipeline_.stages.size()) +
         w.registers_per_fetch * work.fetches +
         words_ * (in_stage + w.registers_per_kept_value * cells * cell_.kept_values +
                   w.registers_per_published * work.published);
}

bool GpuCost::fits_registers(const Tile& tile, const PatchWork& work, std::int64_t items) const {
  // The compiler can squeeze a little before it spills much.
  return registers(tile, work) <= 1.3 * registers_allowed(items);
}

double GpuCost::instructions_per_row(const Tile& tile, const PatchWork& work) const {
  const GpuWeights& w = weights_;
  const double outer_borders = cell_.has_interior_code(kernel_.domain, target_)
                                   ? std::min(cell_.outer_reads, cell_.borders)
                                   : 0;
  const double per_cell = cell_.instructions + cell_.row_instructions / lanes_of(tile) +
                          w.instructions_per_division * cell_.divisions +
                          w.instructions_per_border * (cell_.borders - outer_borders) +
                          w.instructions_per_edge_case * cell_.edge_cases;
  const double moves = tile.streams && tile.unrolled == 1 ? cell_.kept_values : 0;
  const double instructions =
      w.instructions_per_row + w.instructions_per_fetch * work.fetches +
      w.instructions_per_load * work.loads +
      words_ * (count(tile.cells) * (per_cell + w.instructions_per_move * moves) +
                w.instructions_per_shuffle * work.shuffles) +
      w.instructions_per_published * work.published;
  const double pressure = registers(tile, work) / registers_allowed(element_count(tile.items)) *
                          (tile.unrolled > 1 ? 1 + w.pressure_of_unrolling : 1);
  const double code = instructions * static_cast<double>(tile.unrolled);
  return instructions * (1 + w.spill_slowdown * std::max(pressure - w.spilling_from, 0.0)) *
         (1 + w.code_slowdown * std::log2(std::max(code / w.cached_instructions, 1.0)));
}

double GpuCost::bytes_read(const Tile& tile, double groups, double rows) const {
  if (!pipeline_.windows.empty())
    return traffic_.read *
           std::max(groups * rows * count(tile.items) * count(tile.cells) / count(kernel_.domain),
                    1.0);
  double bytes = traffic_.read;
  for (std::size_t axis = 0; axis < spanned_bytes_.size(); ++axis)
    bytes += spanned_bytes_[axis] / static_cast<double>(tile.owned[axis]);
  // A tile that is short along a transposed input's rows uses only a part of each piece of them.
  for (const auto& [input, axis] : cell_.transposed_reads) {
    const NumberFormat& format = kernel_.graph[input].format;
    const auto used = static_cast<double>(tile.owned[axis] * target_.element_bytes(format));
    bytes += static_cast<double>(target_.buffer_bytes(kernel_.domain, format)) *
             std::max(piece_bytes / used - 1, 0.0);
  }
  return bytes;
}

double GpuCost::uncached_fraction() const {
  const double bytes = traffic_.read + traffic_.written;
  return std::clamp(
      (bytes - weights_.cached_bytes) / (weights_.uncached_bytes - weights_.cached_bytes), 0.0,
      1.0);
}

double GpuCost::memory_rate(const Tile& tile, const PatchWork& work) const {
  const GpuWeights& w = weights_;
  if (tile.streams && !tile.prefetches)
    return w.memory_bytes_per_cycle / (1 + w.unprefetched_slowdown);
  if (!pipeline_.windows.empty() || cell_.divisions > 0) return w.memory_bytes_per_cycle;
  // A kernel that only waits for memory keeps it less evenly busy with the fewer warps that more
  // registers allow.
  const double beyond = registers(tile, work) - register_file / max_warps / warp_items;
  return w.memory_bytes_per_cycle / (1 + std::clamp(w.slowdown_per_register * beyond, 0.0, 0.1));
}

GpuCost::Demand GpuCost::demand_of(const Tile& tile, const PatchWork& work,
                                   const Exchange& exchange, double groups) const {
  const GpuWeights& w = weights_;
  const double warps = warps_of(tile);
  const double rows =
      tile.streams
          ? static_cast<double>(round_up(
                tile.owned[0] + pipeline_.halo[0].high - pipeline_.halo[0].low, tile.unrolled))
          : 1;
  const double instructions = w.instructions_per_tile + cell_.uniform_instructions +
                              w.instructions_per_reduction * cell_.reductions +
                              rows * instructions_per_row(tile, work);
  const double transfers =
      words_ * (lanes_of(tile) * (work.fetches + work.loads) + work.shuffles + 2 * work.published);

  // A short run of cells wastes part of the cache lines at its ends.
  const bool has_whole_rows = tile.owned.empty() || tile.owned.back() >= kernel_.domain.back();
  const double waste =
      has_whole_rows
          ? 1
          : 1 + w.bytes_per_run / (static_cast<double>(tile.owned.back()) * traffic_.element_bytes);
  const double read = bytes_read(tile, groups, rows);
  const double from_memory =
      traffic_.read + w.reread_from_memory * (read - traffic_.read) + traffic_.written;

  const double fetch_cycles = w.cycles_to_cache + uncached_fraction() * w.cycles_to_memory;
  // A division ends the run of instructions in which the compiler can start loads early.
  const double serial_rows =
      cell_.divisions > 0 && cell_.fetches == 0 ? count(tile.cells) / lanes_of(tile) - 1 : 0;
  const double waited =
      tile.streams ? rows * (tile.prefetches ? w.waited_per_prefetched_row : w.waited_per_row)
                   : serial_rows * (tile.prefetches ? w.waited_after_prefetched_division
                                                    : w.waited_after_division);
  const double between_stages = w.cycles_per_stage * static_cast<double>(pipeline_.stages.size()) +
                                (w.cycles_per_barrier + w.cycles_per_waiting_warp * warps) *
                                    static_cast<double>(exchange.barrier_groups.size());
  return {.issue = warps * instructions / w.warp_instructions_per_cycle,
          .transfers = warps * rows * transfers / w.transfers_per_cycle,
          .cache = (read + traffic_.written) * waste / groups / w.cache_bytes_per_cycle,
          .memory = from_memory * waste * uncached_fraction() / groups / memory_rate(tile, work),
          .latency = instructions * w.cycles_per_instruction + rows * between_stages +
                     (1 + waited) * fetch_cycles +
                     (cell_.reductions > 0 ? w.cycles_per_reduction : 0)};
}

/// The result is like the largest of the demands, but they never overlap perfectly.
double GpuCost::Demand::cycles_for(double groups) const {
  const auto cube = [](double x) { return x * x * x; };
  if (groups == 0) return 0;
  return std::cbrt(cube(latency) +
                   cube(groups) * (cube(issue) + cube(transfers) + cube(std::max(cache, memory))));
}

double GpuCost::seconds(const Tile& tile, const PatchWork& work, const Exchange& exchange) const {
  const double groups = count(tile_counts(kernel_.domain, tile.owned));
  const Demand demand = demand_of(tile, work, exchange, groups);
  const double per_unit = std::ceil(groups / static_cast<double>(target_.compute_units));
  const double wanted = registers(tile, work);
  // The registers, and so the groups in a wave, are only a guess: this averages over three.
  double cycles = 0;
  for (const double error : {0.88, 1.0, 1.12}) {
    const double used = std::min(wanted * error, registers_allowed(element_count(tile.items)));
    const double warps = std::min(
        schedulers * std::floor(register_file / schedulers / warp_items / used), max_warps);
    const double together = std::clamp(std::floor(warps / warps_of(tile)), 1.0,
                                       static_cast<double>(target_.groups_per_unit));
    // While a lone group waits at a barrier or for memory, nothing else runs.
    const bool is_lone = together == 1 && (tile.streams || per_unit > 1);
    const double waves = std::floor(per_unit / together) * demand.cycles_for(together) +
                         demand.cycles_for(std::fmod(per_unit, together));
    cycles += waves * (is_lone ? 1 + weights_.lone_group_slowdown : 1) / 3;
  }
  // With one long group on each unit, the launch waits for the slowest unit.
  if (tile.streams && per_unit == 1) cycles *= 1 + weights_.lone_group_slowdown;
  // Where the estimates are even, several warps with part of a vector each measure slower.
  if (tile.streams && warps_of(tile) > 1 && tile.cells.back() < target_.lanes(kernel_.domain))
    cycles *= 1.02;
  return cycles * cycle_seconds;
}

}  // namespace pinion::optimizer
