#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// How many reductions and calls lie one after another upstream of each node of a growing graph.
class ReductionDepths {
 public:
  int of(const ir::Graph& graph, NodeId wanted) {
    for (auto id = static_cast<NodeId>(depths_.size()); id <= wanted; ++id) {
      int depth = 0;
      for (NodeId operand : graph[id].operands) depth = std::max(depth, depths_[operand]);
      depths_.push_back(depth + (graph[id].op == Op::reduce || graph[id].op == Op::call ? 1 : 0));
    }
    return depths_[wanted];
  }

 private:
  std::vector<int> depths_;
};

/// Marks the nodes that would be computed in the same pass as some reduction.
std::vector<bool> feeding_reductions(const Computation& computation) {
  const ir::Graph& graph = computation.graph;
  ReductionDepths depths;
  std::vector<bool> feeds(graph.size());
  const NodeIds order = needed_by(graph, computation.roots);
  for (NodeId id : order | std::views::reverse) {
    const bool is_reduction = graph[id].op == Op::reduce;
    for (NodeId operand : graph[id].operands) {
      if (is_reduction || (feeds[id] && depths.of(graph, operand) == depths.of(graph, id)))
        feeds[operand] = true;
    }
  }
  return feeds;
}

/// Marks the patches of updates, and the nodes of as many cells that they are computed from.
std::vector<bool> feeding_patches(const Computation& computation) {
  const ir::Graph& graph = computation.graph;
  std::vector<bool> feeds(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const ir::Node& node = graph[id];
    if (node.op == Op::update) feeds[node.operands[1]] = true;
    if (!feeds[id] || (!ir::is_scalar_op(node.op) && !node.is_reshape())) continue;
    for (NodeId operand : node.operands) feeds[operand] = true;
  }
  return feeds;
}

/// Moves one load through the expression that it reads, down to the values that are stored anyway.
class LoadInliner {
 public:
  LoadInliner(ir::Graph& graph, ReductionDepths& depths, const ir::Node& load, NodeId source)
      : graph_(graph), depths_(depths), load_(load), source_(source) {}

  std::optional<NodeId> within(std::int64_t max_operations, std::int64_t max_borders) {
    if (!can_enter(source_) ||
        (!load_.is_reshape() && !match_axes(load_.indices(), graph_[source_].shape)))
      return std::nullopt;
    std::int64_t operations = 0;
    std::int64_t newly_stored = 0;
    const NodeIds cone = needed_by(graph_, {source_}, [&](NodeId id) {
      if (!can_enter(id)) {
        if (!is_in_memory(id)) ++newly_stored;
        return true;
      }
      const ir::Node& node = graph_[id];
      if (!ir::is_scalar_op(node.op)) return true;
      // Most of a padding's tests of position fold away where a slice reads it.
      if (is_border(node) && max_borders-- > 0) return false;
      return node.op != Op::convert && ++operations > max_operations;
    });
    if (operations > max_operations || newly_stored > 1) return std::nullopt;
    for (NodeId id : cone) moved_[id] = move(id);
    return graph_.broadcast(moved_[source_], load_.shape);
  }

 private:
  bool is_border(const ir::Node& node) const {
    return node.op == Op::select &&
           std::holds_alternative<ir::Position>(graph_[node.operands[0]].payload);
  }

  /// Whether a node can be read at any position without a store that is made just for that.
  bool is_in_memory(NodeId id) {
    const ir::Node& node = graph_[id];
    return node.is_uniform() || node.is_given() || node.op == Op::call || node.is_sink() ||
           (node.is_storable() && depths_.of(graph_, id) < depths_.of(graph_, source_));
  }

  std::optional<ir::Indices> composed(const ir::Node& node) const {
    if (!match_axes(load_.indices(), node.shape)) return std::nullopt;
    ir::Indices indices;
    for (const ir::Index& inner : node.any_indices()) {
      const auto index = compose(inner, load_.indices(), load_.shape);
      if (!index) return std::nullopt;
      indices.push_back(*index);
    }
    return indices;
  }

  /// Whether a node can be computed at the load's positions. The load cannot stop at an operand
  /// that is not storable, so it must be able to enter that too.
  bool can_enter(NodeId id) {
    const auto is_boundary = [&](NodeId part) {
      return part != id && (graph_[part].is_storable() || graph_[part].is_uniform());
    };
    return allows_move(id) &&
           std::ranges::all_of(needed_by(graph_, {id}, is_boundary),
                               [&](NodeId part) { return is_boundary(part) || allows_move(part); });
  }

  bool allows_move(NodeId id) {
    const ir::Node& node = graph_[id];
    if (node.op == Op::constant) return !node.is_uniform();
    if (is_in_memory(id) || node.op == Op::random || node.op == Op::fold || node.is_sink() ||
        node.op == Op::lookup || node.op == Op::store || node.op == Op::update ||
        node.op == Op::add_points)
      return false;
    if (node.op == Op::load && (!node.gathers() || (node.is_reshape() && load_.is_reshape())))
      return true;
    if (!ir::is_scalar_op(node.op)) return composed(node).has_value();
    // A maths function must keep its vector width, on which its last bit can depend.
    const auto has_whole_vectors = [](const Shape& shape) {
      return !shape.empty() && shape.back() >= 16;
    };
    return !info_of(node.op).has(ir::OpInfo::approximate) ||
           (load_.is_reshape() && has_whole_vectors(node.shape) && has_whole_vectors(load_.shape));
  }

  NodeId move(NodeId id) {
    const ir::Node& node = graph_[id];
    if (node.is_uniform()) return id;
    if (!can_enter(id) || node.op == Op::constant || (node.is_reshape() && load_.is_reshape())) {
      return load_.is_reshape() ? graph_.reshape(id, load_.shape)
                                : graph_.load(id, load_.indices(), load_.shape);
    }
    if (node.op == Op::load && !node.gathers())
      return graph_.broadcast(node.operands[0], load_.shape);
    if (ir::is_scalar_op(node.op)) {
      NodeIds operands = node.operands;
      for (NodeId& operand : operands) operand = moved_[operand];
      return graph_.scalar_like(node, operands);
    }
    const ir::Indices indices = composed(node).value();
    return node.op == Op::load ? graph_.load(node.operands[0], indices, load_.shape)
                               : graph_.position(node.op, indices[0], load_.shape);
  }

  ir::Graph& graph_;
  ReductionDepths& depths_;
  const ir::Node& load_;
  NodeId source_;
  std::unordered_map<NodeId, NodeId> moved_;
};

}  // namespace

Computation inline_loads(const Computation& computation, OnChipLoads on_chip) {
  const ir::Graph& from = computation.graph;
  const std::vector<bool> feeds_reduction = feeding_reductions(computation);
  const std::vector<bool> feeds_patch = feeding_patches(computation);
  ReductionDepths depths;
  return rewrite(
      computation, [&](ir::Graph& into, NodeId id, const NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& load = from[id];
        if (!load.gathers()) return std::nullopt;
        // Windows recompute nothing, but an ordinary reduction's kernel has none.
        const bool has_windows = on_chip.reduced_stencils || !feeds_reduction[id];
        if (has_windows && is_stencil(from, load)) return std::nullopt;
        const bool is_slice = is_translation(from, load) && !is_stencil(from, load);
        const std::int64_t reads = element_count(load.shape);
        const std::int64_t elements = element_count(into[in[0]].shape);
        std::int64_t max_operations = reads > 2 * elements ? 0 : 4;
        if (load.is_reshape() || (reads * 4 <= elements && elements > 4096)) max_operations = 100;
        // The patch of an update, however thin, is aligned too.
        const bool may_be_aligned = (is_slice && are_alike(load.shape, into[in[0]].shape)) ||
                                    (feeds_patch[id] && !load.is_reshape());
        if (has_windows && on_chip.slices && may_be_aligned) max_operations = 0;
        return LoadInliner(into, depths, load, in[0]).within(max_operations, is_slice ? 12 : 0);
      });
}

}  // namespace pinion::optimizer
