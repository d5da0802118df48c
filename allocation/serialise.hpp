// Serialisation with cereal, for the types that both plans and workers' messages contain.
#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "optimizer/kernel/region.hpp"
#include "optimizer/kernel/target.hpp"

// Structured bindings must name every member, so a new one cannot be forgotten here.
#define SERIALISE_MEMBERS(Type, ...)               \
  template <class Archive>                         \
  void serialize(Archive& archive, Type& object) { \
    auto& [__VA_ARGS__] = object;                  \
    archive(__VA_ARGS__);                          \
  }

namespace pinion::optimizer {
SERIALISE_MEMBERS(AxisRange, first, count)
SERIALISE_MEMBERS(Region, rows, columns)

/// The weights are the same in every process, so they are not sent.
template <class Archive>
void serialize(Archive& /*archive*/, GpuWeights& /*weights*/) {}

SERIALISE_MEMBERS(Target, schedule_kind, precision, compute_units, vector_width, local_bytes,
                  max_group_items, max_buffers, has_ptx, has_fma, hides_negation, cpu_vector_width,
                  keeps_branches_apart, max_resident_groups, launch_seconds, groups_per_unit,
                  min_interior_cells, weights)
}  // namespace pinion::optimizer
