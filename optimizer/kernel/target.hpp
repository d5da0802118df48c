#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <pinion/field_type.hpp>

#include "core/fields/number_format.hpp"
#include "core/support/arithmetic.hpp"
#include "optimizer/kernel/gpu_weights.hpp"

namespace pinion::optimizer {

/// The kind of kernels that a device gets.
enum class ScheduleKind : std::uint8_t {
  host,  ///< The reference interpreter runs the circuit as it was written.
  gpu,   ///< Many work-items, each with a few cells in registers.
  cpu,   ///< One work-item for each tile, with vector loops over rows in cache.
};

/// All that the compiler knows about a device.
struct Target {
  ScheduleKind schedule_kind = ScheduleKind::gpu;
  Precision precision = Precision::f32;
  std::int64_t compute_units = 1;
  /// The most lanes that a vector may have.
  std::int64_t vector_width = 4;
  std::int64_t local_bytes = 32 << 10;
  std::int64_t max_group_items = 256;
  /// The most buffers that one kernel can take.
  std::int64_t max_buffers = 120;
  /// Whether kernels can use NVIDIA's instructions for shuffles and for prefetching.
  bool has_ptx = false;
  /// Whether the device has a fused multiply-add in hardware. Its emulation is ten times slower.
  bool has_fma = true;
  /// Whether negation must be hidden from the device's compiler, which would miscompile it.
  bool hides_negation = false;
  /// On a CPU, the `vector_width` of the CPU schedule, whichever schedule is in use. Otherwise 0.
  std::int64_t cpu_vector_width = 0;
  /// Whether work that has no data in common stays in kernels of its own, for other devices to
  /// take.
  bool keeps_branches_apart = false;
  /// The most work-groups that may wait for each other inside a kernel. With 0, no kernel is
  /// resident.
  std::int64_t max_resident_groups = 1;
  /// What a launch costs, however little it computes.
  double launch_seconds = 4.2e-6;
  /// The most work-groups that one compute unit of a GPU runs at once.
  std::int64_t groups_per_unit = 32;
  /// The fewest cells for which a GPU kernel repays compiling a second copy for its interior.
  std::int64_t min_interior_cells = 1 << 20;
  GpuWeights weights{};

  bool operator==(const Target&) const = default;

  bool is_cpu() const { return cpu_vector_width > 0; }
  std::int64_t real_bytes() const { return size_of(precision); }
  /// Returns the bytes of one element in a buffer. The interpreter holds no codes.
  std::int64_t element_bytes(const NumberFormat& format) const {
    return schedule_kind == ScheduleKind::host ? real_bytes() : format.bytes(precision);
  }

  /// Returns the lanes of the vectors over a field of this shape. Only the shape may decide it,
  /// since maths functions can round differently at another width.
  std::int64_t lanes(const Shape& shape) const {
    if (shape.empty()) return 1;
    const auto whole_row = std::bit_ceil(static_cast<std::uint64_t>(shape.back()));
    return std::min(vector_width, static_cast<std::int64_t>(whole_row));
  }

  /// Returns the shape as it lies in a buffer, with each row padded to whole vectors.
  Shape padded(Shape shape) const {
    if (!shape.empty()) shape.back() = round_up(shape.back(), lanes(shape));
    return shape;
  }

  std::int64_t buffer_bytes(const Shape& shape, const NumberFormat& format = {}) const {
    return element_count(padded(shape)) * element_bytes(format);
  }
};

}  // namespace pinion::optimizer
