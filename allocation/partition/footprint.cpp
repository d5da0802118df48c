#include "allocation/partition/footprint.hpp"

#include <algorithm>

#include "allocation/partition/divided_calls.hpp"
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

/// Returns the index by which a node reads its operand along an axis, if that is known now. A
/// lookup may compute some positions and take others from its own, as it does an ensemble's member.
const ir::Index* index_along(const ir::Graph& graph, const ir::Node& user, const Shape& source,
                             std::size_t axis) {
  if (user.op == Op::load)
    return indexes_axis(user, source, axis) ? &user.indices()[axis] : nullptr;
  if (user.op != Op::lookup || axis >= source.size()) return nullptr;
  const ir::Node& position = graph[user.operands[1 + axis]];
  if (position.op != Op::coordinate || position.shape != user.shape) return nullptr;
  const ir::Index& index = position.as<ir::Position>().index;
  return index.extent <= source[axis] && index.stays_inside(user.shape) ? &index : nullptr;
}

PositionSet needed_of(const ir::Graph& graph, const ir::Node& user, std::size_t place,
                      std::size_t axis, const PositionSet& wanted) {
  const Shape& source = graph[user.operands[place]].shape;
  if (const ir::Index* index = place == 0 ? index_along(graph, user, source, axis) : nullptr) {
    PositionSet needed;
    for (const AxisRange& run : runs_of(wanted))
      needed += positions_indexed(*index, user.shape, axis, run);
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

optimizer::RegisterIds registers_with_rows(const KernelCircuit& circuit, const Task& task) {
  const auto has_rows =
      task.kind == Task::call ? operands_with_rows(circuit.calls[task.subject].call) : std::nullopt;
  if (!has_rows) return {};
  optimizer::RegisterIds ids = task.writes;
  for (std::size_t k = 0; k < task.reads.size(); ++k) {
    if (has_rows->at(k)) ids.push_back(task.reads[k]);
  }
  return ids;
}

Region region_of(const KernelCircuit& circuit, const Task& task) {
  if (task.kind == Task::launch) return Region::whole(circuit.kernels[task.subject].domain);
  const optimizer::RegisterIds ids = registers_with_rows(circuit, task);
  return Region::whole(ids.empty() ? Shape{} : Shape{circuit.registers[ids[0]].shape[0]});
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
  const optimizer::RegisterIds with_rows = registers_with_rows(circuit_, task);
  for (std::size_t k = 0; k < read.size(); ++k) {
    const optimizer::Register& source = circuit_.registers[task.reads[k]];
    if (source.is_by_value) continue;
    const auto along = [&](std::size_t axis) {
      PositionSet all = set_of(all_along(source.shape, axis));
      if (axis == 0 && std::ranges::count(with_rows, task.reads[k]) > 0) return set_of(region.rows);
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
      written.push_back({registers_with_rows(circuit_, task).empty()
                             ? plane
                             : Region{region.rows, plane.columns}});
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
