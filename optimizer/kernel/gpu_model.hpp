#pragma once

#include <array>

namespace pinion::optimizer {

/// The numbers by which the cost model knows a GPU. The defaults describe an NVIDIA H100.
struct GpuModel {
  double cycle_seconds = 0.55e-9;
  double cache_bytes = 32e6;
  // These four are for one compute unit.
  double register_file = 65536;
  double schedulers = 4;
  double max_warps = 64;
  double max_groups = 32;
  double max_registers = 255;
  double warp_items = 32;

  double bytes_per_cycle = 12.5;

  bool operator==(const GpuModel&) const = default;
};

}  // namespace pinion::optimizer
