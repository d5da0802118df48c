#pragma once

namespace pinion::optimizer {

/// The weights of the GPU cost model, for an NVIDIA H100. docs/internals/kernels.md says how they
/// were found.
struct GpuWeights {
  // The registers of a work-item.
  double base_registers = 17.9;
  double registers_to_stream = 19.9;
  double registers_per_buffer = 0.428;
  double registers_per_stage = 2.37;
  double registers_per_fetch = 0.253;
  double registers_per_kept_value = 1.18;
  double registers_per_live_lane = 0.403;
  double registers_per_live_cell = 0.347;
  double registers_per_published = 0.133;

  // Instructions beyond the arithmetic.
  double instructions_per_tile = 6.56;
  double instructions_per_reduction = 37.9;
  double instructions_per_row = 8.76;
  double instructions_per_fetch = 7.7;
  double instructions_per_load = 14.7;
  double instructions_per_shuffle = 0.573;
  double instructions_per_published = 4.91;
  double instructions_per_move = 0.688;
  double instructions_per_edge_case = 0.904;
  double instructions_per_division = 26.6;
  double instructions_per_border = 1.7;

  // Code slows down as registers run out, and as it outgrows the instruction cache.
  double spilling_from = 0.833;
  double pressure_of_unrolling = 0.11;
  double spill_slowdown = 1.05;
  double cached_instructions = 7040;
  double code_slowdown = 0.837;

  // What one compute unit gets through in a cycle.
  double warp_instructions_per_cycle = 3.82;
  double transfers_per_cycle = 0.658;
  double cache_bytes_per_cycle = 23;
  double memory_bytes_per_cycle = 13.1;
  double lone_group_slowdown = 0.0727;
  double unprefetched_slowdown = 0.0265;
  double slowdown_per_register = 0.002;

  // Traffic beyond the planes themselves, and the sizes between which they leave the cache.
  double reread_from_memory = 0.0748;
  double bytes_per_run = 30;
  double cached_bytes = 30.7e6;
  double uncached_bytes = 43.1e6;

  // The cycles that one work-group takes, however idle its unit is.
  double cycles_per_instruction = 1.39;
  double cycles_per_stage = 12.6;
  double cycles_per_barrier = 5.06;
  double cycles_per_waiting_warp = 0.549;
  double cycles_per_reduction = 326;
  double cycles_to_cache = 522;
  double cycles_to_memory = 203;
  double waited_per_row = 0.811;
  double waited_per_prefetched_row = 0.144;
  double waited_after_division = 1.45;
  double waited_after_prefetched_division = 0.478;

  bool operator==(const GpuWeights&) const = default;
};

}  // namespace pinion::optimizer
