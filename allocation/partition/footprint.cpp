#include "allocation/partition/footprint.hpp"

#include <algorithm>

#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using ir::NodeId;
using ir::Op;
using optimizer::all_along;
using optimizer::KernelCircuit;
using optimizer::Task;

/// Returns the positions that an index reads for a range of one axis of its reader.
PositionSet positions_indexed(ir::Index index, const Shape& reader, std::size_t axis,
                              const AxisRange& range) {
  if (axis < reader.size()) index.offset += index.scales[axis] * range.first;
  const auto [low, high] = index.range(optimizer::with_length(reader, axis, range.count));
  const bool mirrors_twice = (index.low == ir::Edge::mirror && low <= -index.extent) ||
                             (index.high == ir::Edge::mirror && high >= 2 * index.extent - 1);
  if (high - low >= 4 * index.extent || mirrors_twice) return set_of(AxisRange{0, index.extent});
  // Between two multiples of the extent, each edge rule is monotonic.
  PositionSet indexed;
  for (std::int64_t from = low; from <= high; from = round_up(from + 1, index.extent)) {
    const std::int64_t to = std::min(high, round_up(from + 1, index.extent) - 1);
    const auto [first, last] = std::minmax({index.resolve(from), index.resolve(to)});
    indexed += set_of(AxisRange{first, last + 1 - first});
  }
  return indexed;
}

/// Whether a load has an index that counts along an axis of its source, which it may view as
/// another shape.
bool indexes_axis(const ir::Node& load, const Shape& source, std::size_t axis) {
  if (!load.gathers() || axis >= source.size()) return false;
  if (axis > 0) return ir::match_axes(load.indices(), source);
  return load.indices()[0].extent == source[0] &&
         (load.indices().size() == 1) == (source.size() == 1);
}

PositionSet needed_of(const ir::Graph& graph, const ir::Node& user, std::size_t place,
                      std::size_t axis, const PositionSet& wanted) {
  const Shape& source = graph[user.operands[place]].shape;
  if (user.op == Op::load && indexes_axis(user, source, axis)) {
    PositionSet needed;
    for (const AxisRange& run : runs_of(wanted))
      needed += positions_indexed(user.indices()[axis], user.shape, axis, run);
    return needed;
  }
  const bool reads_anywhere = user.op == Op::load || place < user.whole_operands().size();
  return reads_anywhere || axis >= std::min(source.size(), user.shape.size())
             ? set_of(all_along(source, axis))
             : wanted;
}

/// A reduction has one result for each position of its kept axes and each block, in C order.
Written results_of(const ir::Node& node, const Shape& domain, const Region& region) {
  const auto& reduction = node.as<ir::Reduce>();
  if (reduction.kept_axes >= optimizer::divided_axes) return {region};
  const Shape counts = optimizer::tile_counts(domain, reduction.block);
  const auto blocks_along = [&](std::size_t axis, std::int64_t each) {
    const std::int64_t side = all_along(reduction.block, axis).count;
    return AxisRange{region.along(axis).first / side * each,
                     ceil_div(region.along(axis).count, side) * each};
  };
  const std::int64_t per_layer = element_count(counts) / counts[0];
  const AxisRange in_layer = blocks_along(1, per_layer / all_along(counts, 1).count);
  if (reduction.kept_axes == 1) return {{region.rows, in_layer}};
  if (in_layer.count == per_layer) return {{blocks_along(0, per_layer), {0, 1}}};
  return {{blocks_along(0, 1), in_layer}, {counts[0], per_layer}};
}

}  // namespace

Region region_of(const KernelCircuit& circuit, const Task& task) {
  return Region::whole(task.kind == Task::launch ? circuit.kernels[task.subject].domain : Shape{});
}

double bytes_of(const KernelCircuit& circuit, optimizer::RegisterId id, std::int64_t area) {
  const optimizer::Register& plane = circuit.registers[id];
  const std::int64_t depth = element_count(plane.shape) / Region::whole(plane.shape).area();
  return static_cast<double>(area * depth * circuit.target.element_bytes(plane.format));
}

double exchanged_bytes(const KernelCircuit& circuit, const Task& task) {
  return bytes_of(circuit, task.kind == Task::send ? task.reads[0] : task.writes[0],
                  task.shard_task->region.area());
}

RegionSet Written::cells() const {
  if (view.empty()) return set_of(region);
  PositionSet positions;
  for (std::int64_t row = region.rows.first; row < region.rows.end(); ++row)
    positions += set_of(AxisRange{row * view[1] + region.columns.first, region.columns.count});
  return product_of(positions, set_of(AxisRange{0, 1}));
}

const std::vector<PositionSet>& Footprints::needs_of(std::uint32_t number, std::size_t axis,
                                                     const AxisRange& range) {
  const auto [known, is_new] = needs_.try_emplace({number, axis, range});
  if (!is_new) return known->second;
  const optimizer::Kernel& kernel = circuit_.kernels[number];
  const ir::Graph& graph = kernel.graph;
  std::vector<PositionSet> needs(graph.size());
  for (NodeId output : kernel.outputs)
    needs[graph[output].op == Op::reduce ? graph[output].operands[0] : output] = set_of(range);
  for (NodeId id = graph.size(); id-- > 0;) {
    const ir::Node& node = graph[id];
    for (std::size_t place = 0; place < node.operands.size() && !needs[id].empty(); ++place)
      needs[node.operands[place]] += needed_of(graph, node, place, axis, needs[id]);
  }
  for (NodeId input : kernel.inputs) known->second.push_back(std::move(needs[input]));
  return known->second;
}

std::vector<RegionSet> Footprints::read(const Task& task, const Region& region) {
  std::vector<RegionSet> read(task.reads.size());
  for (std::size_t k = 0; k < read.size(); ++k) {
    const optimizer::Register& source = circuit_.registers[task.reads[k]];
    if (source.is_by_value) continue;
    const auto along = [&](std::size_t axis) {
      const PositionSet all = set_of(all_along(source.shape, axis));
      if (task.kind != Task::launch || (axis > 0 && !has_columns_)) return all;
      return needs_of(task.subject, axis, region.along(axis))[k] & all;
    };
    read[k] = product_of(along(0), along(1));
  }
  return read;
}

std::vector<Written> Footprints::written(const Task& task, const Region& region) const {
  std::vector<Written> written;
  for (std::size_t k = 0; k < task.writes.size(); ++k) {
    const Region plane = Region::whole(circuit_.registers[task.writes[k]].shape);
    if (task.kind != Task::launch) {
      written.push_back({plane});
      continue;
    }
    const optimizer::Kernel& kernel = circuit_.kernels[task.subject];
    const ir::Node& output = kernel.graph[kernel.outputs[k]];
    // A plane can be smaller than the kernel that writes it.
    written.push_back(output.op == Op::reduce ? results_of(output, kernel.domain, region)
                                              : Written{overlap_of(region, plane)});
  }
  return written;
}

}  // namespace pinion::allocation
