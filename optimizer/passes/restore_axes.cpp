#include <algorithm>
#include <map>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::Indices;
using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// Computes one patch again, with its own axes from the reads of the grid onwards.
class AxisRestorer {
 public:
  AxisRestorer(ir::Graph& graph, Shape shape) : graph_(graph), shape_(std::move(shape)) {}

  /// Returns a node of the patch's shape, in which no line or cell of a grid has lost axes.
  NodeId restore(NodeId id) {
    if (const auto known = restored_.find(id); known != restored_.end()) return known->second;
    const ir::Node& node = graph_[id];
    NodeId result = id;
    if (node.op == Op::load && graph_[node.operands[0]].shape.size() < shape_.size()) {
      result = read(node.operands[0], node.indices()).value_or(id);
    } else if (ir::is_scalar_op(node.op) && node.varies() && !node.is_uniform() && is_thin() &&
               --budget_ > 0) {
      NodeIds operands;
      for (NodeId operand : node.operands)
        operands.push_back(graph_[operand].is_uniform() ? read(operand, {}).value_or(operand)
                                                        : restore(operand));
      result = with_operands(node, std::move(operands));
    }
    return restored_[id] = result;
  }

 private:
  bool is_thin() const { return std::ranges::count(shape_, 1) > 0; }

  NodeId with_operands(ir::Node node, NodeIds operands) {
    node.shape = shape_;
    return graph_.copy(graph_, std::move(node), std::move(operands));
  }

  /// Returns a node of fewer axes at some indices, if that comes from nearby cells of a grid.
  std::optional<NodeId> read(NodeId id, const Indices& indices) {
    const ir::Node& node = graph_[id];
    if (!node.varies() || !match_axes(indices, node.shape) || --budget_ <= 0) return std::nullopt;
    if (node.gathers()) return read_source(node, indices);
    if (!ir::is_scalar_op(node.op)) return std::nullopt;
    std::vector<std::optional<NodeId>> restored;
    for (NodeId operand : node.operands)
      restored.push_back(read(operand, graph_[operand].is_uniform() ? Indices{} : indices));
    if (std::ranges::none_of(restored, &std::optional<NodeId>::has_value)) return std::nullopt;
    NodeIds operands = node.operands;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (restored[k]) {
        operands[k] = *restored[k];
      } else if (!graph_[operands[k]].is_uniform()) {
        if (!graph_[operands[k]].is_storable()) return std::nullopt;
        operands[k] = graph_.load(operands[k], indices, shape_);
      }
    }
    return with_operands(node, std::move(operands));
  }

  std::optional<NodeId> read_source(const ir::Node& load, const Indices& outer) {
    Indices direct;
    for (const ir::Index& inner : load.indices()) {
      std::optional<ir::Index> index = compose(inner, outer, shape_);
      if (!index) return std::nullopt;
      // A reshape gives a stride to an axis of length 1 too, where it has no effect.
      for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        if (shape_[axis] == 1) index->scales[axis] = 0;
      }
      direct.push_back(*index);
    }
    const NodeId source = load.operands[0];
    if (graph_[source].shape.size() < shape_.size()) return read(source, direct);
    const NodeId moved = graph_.load(source, direct, shape_);
    return is_translation(graph_, graph_[moved]) ? std::optional(moved) : std::nullopt;
  }

  ir::Graph& graph_;
  Shape shape_;
  std::map<NodeId, NodeId> restored_;
  /// Bounds the nodes that are visited, since one node can be reached at many indices.
  int budget_ = 256;
};

}  // namespace

Computation restore_axes(const Computation& computation) {
  const Computation restored = rewrite(
      computation, [&](ir::Graph& into, NodeId id, const NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& node = computation.graph[id];
        if (node.op != Op::update) return std::nullopt;
        return into.update(in[0], AxisRestorer(into, into[in[1]].shape).restore(in[1]),
                           node.as<ir::Update>());
      });
  return rewrite(restored, {});
}

}  // namespace pinion::optimizer
