#pragma once

namespace pinion::optimizer {

/// The weights of the GPU cost model, as `pinion-fit` finds them for an NVIDIA H100.
struct GpuWeights {
  // The registers of a work-item.
  double base_registers = 18;
  double registers_to_stream = 14.2;
  double registers_per_buffer = 0.544;
  double registers_per_stage = 1.18;
  double registers_per_fetch = 0.723;
  double registers_per_kept_value = 1.2;
  double registers_per_live_lane = 0.431;
  double registers_per_live_cell = 0.332;
  double registers_per_published = 0.246;

  // Instructions beyond the arithmetic.
  double instructions_per_tile = 14.6;
  double instructions_per_reduction = 35.1;
  double instructions_per_row = 9.45;
  double instructions_per_fetch = 26.6;
  double instructions_per_load = 12;
  double instructions_per_shuffle = 1.07;
  double instructions_per_published = 3.39;
  double instructions_per_move = 0.544;
  double instructions_per_edge_case = 1.18;
  double instructions_per_division = 19.5;
  double instructions_per_border = 1.66;

  // Code slows down as registers run out, and as it outgrows the instruction cache.
  double spilling_from = 1.03;
  double spill_slowdown = 1.92;
  double cached_instructions = 2290;
  double code_slowdown = 0.17;

  // What one compute unit gets through in a cycle.
  double warp_instructions_per_cycle = 3.73;
  double transfers_per_cycle = 0.792;
  double cache_bytes_per_cycle = 23.3;
  double memory_bytes_per_cycle = 13.2;
  double unprefetched_slowdown = 0.0934;

  // Traffic beyond the planes themselves, and the sizes between which they leave the cache.
  double reread_from_memory = 0.124;
  double bytes_per_run = 22.7;
  double cached_bytes = 25.3e6;
  double uncached_bytes = 54.5e6;

  // The cycles that one work-group takes, however idle its unit is.
  double cycles_per_instruction = 1.23;
  double cycles_per_stage = 9.25;
  double cycles_per_barrier = 11.1;
  double cycles_per_waiting_warp = 0.84;
  double cycles_per_reduction = 403;
  double cycles_to_cache = 485;
  double cycles_to_memory = 367;
  double waited_per_row = 0.519;
  double waited_per_prefetched_row = 0.152;
  double waited_after_division = 1.1;
  double waited_after_prefetched_division = 0.48;

  bool operator==(const GpuWeights&) const = default;
};

}  // namespace pinion::optimizer
