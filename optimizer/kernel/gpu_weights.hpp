#pragma once

namespace pinion::optimizer {

/// The weights of the GPU cost model, as `pinion-fit` finds them for an NVIDIA H100.
struct GpuWeights {
  // The registers of a work-item.
  double base_registers = 22;
  double registers_to_stream = 14;
  double registers_per_buffer = 1;
  double registers_per_stage = 0.5;
  double registers_per_fetch = 1;
  double registers_per_kept_value = 1.2;
  double registers_per_live_lane = 0.6;
  double registers_per_live_cell = 0.3;
  double registers_per_published = 0.3;

  // Instructions beyond the arithmetic.
  double instructions_per_tile = 30;
  double instructions_per_reduction = 40;
  double instructions_per_row = 6;
  double instructions_per_fetch = 12;
  double instructions_per_load = 2.5;
  double instructions_per_shuffle = 1.5;
  double instructions_per_published = 4;
  double instructions_per_move = 0.7;
  double instructions_per_edge_case = 1;
  double instructions_per_division = 10;
  double instructions_per_border = 1;

  // Code slows down as registers run out, and as it outgrows the instruction cache.
  double spilling_from = 0.8;
  double spill_slowdown = 1.3;
  double cached_instructions = 3000;
  double code_slowdown = 0.3;

  // What one compute unit gets through in a cycle.
  double warp_instructions_per_cycle = 3.5;
  double transfers_per_cycle = 0.9;
  double cache_bytes_per_cycle = 26;
  double memory_bytes_per_cycle = 13;
  double unprefetched_slowdown = 0.1;

  // Traffic beyond the planes themselves, and the sizes between which they leave the cache.
  double reread_from_memory = 0.3;
  double bytes_per_run = 24;
  double cached_bytes = 2e+07;
  double uncached_bytes = 6e+07;

  // The cycles that one work-group takes, however idle its unit is.
  double cycles_per_instruction = 1.5;
  double cycles_per_stage = 30;
  double cycles_per_barrier = 30;
  double cycles_per_waiting_warp = 2;
  double cycles_per_reduction = 400;
  double cycles_to_cache = 350;
  double cycles_to_memory = 500;
  double waited_per_row = 0.5;
  double waited_per_prefetched_row = 0.2;

  bool operator==(const GpuWeights&) const = default;
};

}  // namespace pinion::optimizer
