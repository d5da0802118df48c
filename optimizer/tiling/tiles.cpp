#include "optimizer/tiling/tiles.hpp"

#include <algorithm>

namespace pinion::optimizer {

Shape tile_counts(const Shape& domain, const Shape& owned) {
  Shape counts;
  for (std::size_t axis = 0; axis < domain.size(); ++axis)
    counts.push_back(ceil_div(domain[axis], owned[axis]));
  return counts;
}

std::int64_t region_granule(const Kernel& kernel, const Target& target, std::size_t axis) {
  if (axis >= kernel.domain.size()) return 1;
  if (const ir::Reduce* reduction = find_reduction(kernel)) return reduction->block[axis];
  if (const std::optional<Shape> patch = pool_patch(kernel)) return patch->at(axis);
  return is_last_axis(kernel.domain, axis) ? target.lanes(kernel.domain) : 1;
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
  // A kernel reads as many cells of an input as it computes, unless it reduces along an axis.
  std::int64_t most = element_count(target.padded(kernel.domain));
  for (ir::NodeId id = 0; id < kernel.graph.size(); ++id) {
    const ir::Node& node = kernel.graph[id];
    if (node.op == ir::Op::fold && !node.as<ir::Fold>().contracts)
      most = std::max(most, element_count(kernel.graph[node.operands[0]].shape));
  }
  double elements = 0;
  const auto bytes_of = [&](const ir::NodeIds& nodes) {
    double bytes = 0;
    for (ir::NodeId id : nodes) {
      const ir::Node& node = kernel.graph[id];
      const auto count =
          static_cast<double>(std::min(element_count(target.padded(node.shape)), most));
      elements += count;
      bytes += count * static_cast<double>(target.element_bytes(node.format));
    }
    return bytes;
  };
  const double read = bytes_of(kernel.inputs);
  const double written = bytes_of(kernel.outputs);
  return {read, written, (read + written) / elements};
}

}  // namespace pinion::optimizer
