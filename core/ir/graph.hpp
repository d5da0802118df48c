// The intermediate representation: one graph of nodes, which does not say what is stored.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/ir/call.hpp"
#include "core/ir/node.hpp"
#include "core/ir/table_values.hpp"

namespace pinion::ir {

/// Where a node came from, for reports and generated code. It is no part of the node's identity.
struct DebugInfo {
  std::string name{};
  std::string place{};  ///< A file and a line, such as "model.pin:12".
  int step = 0;         ///< Rises with the unrolled step that made the node.
};

/// Whether the rows of this shape are stored without padding on every device.
inline bool is_dense(const Shape& shape) { return shape.size() < 2 || shape.back() % 16 == 0; }

/// Immutable, interned nodes. Operands always precede their users.
///
/// The functions that make a node return a simpler one where that has the same values.
class Graph {
 public:
  /// Returns the id of this node. If the graph lacks it, it is added with the current debug info.
  NodeId add(Node node);

  NodeId constant(double value, Type type, Shape shape = {});
  NodeId table(std::shared_ptr<const TableValues> values, Type type, Shape shape);
  NodeId table(Numbers numbers, Type type, Shape shape) {
    return table(std::make_shared<const TableValues>(std::move(numbers)), type, std::move(shape));
  }
  NodeId input(std::uint32_t slot, Type type, Shape shape, Variability variability);
  /// Makes an input with the type, shape, variability and format of `like`, a node of any graph.
  NodeId input(std::uint32_t slot, const Node& like) {
    return add({Op::input, like.type, like.shape, {}, Input{slot}, like.variability, like.format});
  }
  /// Makes a `coordinate`, `before` or `beyond` node.
  NodeId position(Op op, Index index, Shape shape);
  /// Makes any scalar operation but `convert` and `quantize`. Its type and shape follow from the
  /// operands.
  NodeId scalar(Op op, NodeIds operands);
  NodeId convert(NodeId source, Type type);
  NodeId quantize(NodeId source, const NumberFormat& format);
  /// Applies the scalar operation of `like`, a node of any graph, to other operands.
  NodeId scalar_like(const Node& like, NodeIds operands);
  /// Makes a `copy` that equals no other node, in this graph or after a pass.
  NodeId distinct_copy(NodeId source);
  NodeId load(NodeId source, Indices indices, Shape shape);
  /// Gives the elements of `source`, in C order, another shape.
  NodeId reshape(NodeId source, const Shape& shape);
  /// Repeats a node over `shape`, by NumPy's rules. One that has that shape is returned as it is.
  NodeId broadcast(NodeId node, const Shape& shape);
  /// Reads `source` at positions that are integer nodes, of one shape or without axes.
  NodeId lookup(NodeId source, const NodeIds& positions);
  /// Returns `base` with the cells of `patch` in place of those that `where` names.
  NodeId update(NodeId base, NodeId patch, Update where);
  /// Combines all of `source` but its first `kept_axes` and its last `kept_last` axes.
  NodeId reduce(NodeId source, std::size_t kept_axes, Op combiner, std::size_t kept_last = 0);
  /// Returns one node for each plane that the call gives.
  NodeIds call(std::shared_ptr<const Call> call, const NodeIds& operands);

  /// Adds `node`, which is a node of `from` or a changed copy of one, with operands of this graph.
  NodeId copy(const Graph& from, Node node, NodeIds operands);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  /// Counts all nodes except conversions, which cost nothing. Limits on size use this count.
  NodeId operation_count() const { return size() - conversions_; }
  const std::shared_ptr<const TableValues>& table_of(NodeId id) const {
    return tables_.at(nodes_[id].as<Table>().number);
  }
  const Call& call_of(NodeId id) const { return *calls_.at(nodes_[id].as<CallResult>().call); }
  bool calls_host(NodeId id) const {
    return nodes_[id].op == Op::call && call_of(id).on_host() != nullptr;
  }

  /// Returns the loop of which the node is a result, or null.
  const Loop* loop_of(NodeId id) const {
    return nodes_[id].op == Op::call ? call_of(id).loop() : nullptr;
  }

  /// Returns the gradient rule of which the node is a result, or null.
  const GradientRule* rule_of(NodeId id) const {
    return nodes_[id].op == Op::call ? call_of(id).gradient_rule() : nullptr;
  }

  const DebugInfo& debug_info(NodeId id) const { return debug_info_[id]; }
  /// Names a node, unless it has a name.
  void name(NodeId id, const std::string& name);
  /// The debug info that new nodes get.
  DebugInfo& current_debug_info() { return current_debug_info_; }

  template <class Archive>
  friend void serialize(Archive& archive, Graph& graph);

 private:
  std::uint32_t number_of(std::shared_ptr<const Call> call);

  std::deque<Node> nodes_;  // A deque, so that references survive additions.
  std::deque<DebugInfo> debug_info_;
  std::vector<std::shared_ptr<const TableValues>> tables_;
  std::vector<std::shared_ptr<const Call>> calls_;
  NodeId conversions_ = 0;
  std::unordered_multimap<std::size_t, NodeId> by_hash_;
  DebugInfo current_debug_info_;
};

/// Returns the nodes that `roots` need, operands first, in depth-first order. The walk includes a
/// node for which `stop` holds, but not its operands.
NodeIds needed_by(const Graph& graph, const NodeIds& roots,
                  const std::function<bool(NodeId)>& stop = {});

/// Returns what `needed_by` does, but does not walk into whole operands, which are read from
/// memory and not computed at the point.
NodeIds needed_at_a_point(const Graph& graph, const NodeIds& roots,
                          const std::function<bool(NodeId)>& stop);

/// Returns the nodes that a fold computes anew for each term, operands first. They have more axes
/// than the fold, and are never stored.
NodeIds fold_body(const Graph& graph, const Node& fold);

}  // namespace pinion::ir
