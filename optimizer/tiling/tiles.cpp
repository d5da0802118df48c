#include "optimizer/tiling/tiles.hpp"

#include <algorithm>

namespace pinion::optimizer {

Shape tile_counts(const Shape& domain, const Shape& owned) {
  Shape counts;
  for (std::size_t axis = 0; axis < domain.size(); ++axis)
    counts.push_back(ceil_div(domain[axis], owned[axis]));
  return counts;
}

std::int64_t region_granule(const Kernel& kernel, const Target& target) {
  if (const ir::Reduce* reduction = find_reduction(kernel)) return reduction->block[0];
  if (const std::optional<Shape> patch = pool_patch(kernel)) return patch->at(0);
  return kernel.domain.size() == 1 ? target.lanes(kernel.domain) : 1;
}

const ir::Reduce* find_reduction(const Kernel& kernel) {
  for (ir::NodeId output : kernel.outputs) {
    if (kernel.graph[output].op == ir::Op::reduce) return &kernel.graph[output].as<ir::Reduce>();
  }
  return nullptr;
}

std::optional<Shape> pool_patch(const Kernel& kernel) {
  std::optional<Shape> common;
  for (ir::NodeId output : kernel.outputs) {
    const auto* pool = std::get_if<ir::Pool>(&kernel.graph[output].payload);
    if (pool == nullptr) continue;
    if (common && *common != pool->patch) return Shape{};
    common = pool->patch;
  }
  return common;
}

Traffic traffic_of(const Kernel& kernel, const Target& target) {
  const auto bytes_of = [&](const ir::NodeIds& nodes) {
    double bytes = 0;
    for (ir::NodeId id : nodes) {
      bytes += static_cast<double>(std::min(target.buffer_bytes(kernel.graph[id].shape),
                                            target.buffer_bytes(kernel.domain)));
    }
    return bytes;
  };
  return {bytes_of(kernel.inputs), bytes_of(kernel.outputs)};
}

}  // namespace pinion::optimizer
