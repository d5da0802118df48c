// The intermediate representation: one graph in which each node is an array of reals, defined by
// a scalar expression over its own indices. Nothing in it says what is stored.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <pinion/field_type.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/ir/call.hpp"
#include "core/ir/index.hpp"
#include "core/ir/op.hpp"

namespace pinion::ir {

using NodeId = std::uint32_t;
using NodeIds = std::vector<NodeId>;

/// The numbers of a `table` node, in C order.
using Table = std::vector<double>;

/// What can change a value. A node changes at least as often as its operands.
enum class Variability : std::uint8_t { never, on_request, each_step };

struct Node {
  Op op = Op::constant;
  Shape shape{};
  /// A scalar operation's operands have its shape, or no axes.
  NodeIds operands{};
  Indices indices{};
  double value = 0;
  std::uint64_t id = 0;
  std::uint32_t output = 0;
  std::int64_t ahead = 0;  ///< Steps past the current time, for `time` and `random`.
  Op combiner = Op::add;   ///< For `fold` and `reduce`: add, max or min.
  /// If given, a `reduce` combines only within blocks of this shape. It then has one more axis,
  /// over the blocks, unless one block covers all.
  Shape block{};
  Variability variability = Variability::never;

  bool is_uniform() const { return shape.empty(); }
  bool varies() const { return variability == Variability::each_step; }
  /// Whether it reads its operand at other positions. A load without indices only repeats a number.
  bool gathers() const { return op == Op::load && !indices.empty(); }
  bool is_reshape() const { return op == Op::load && id == 1; }
  /// Whether it needs all of an operand in memory, whatever the schedule.
  bool reads_whole(NodeId operand) const {
    return op == Op::call || (op == Op::lookup && operand == operands[0]);
  }
  /// Whether it comes from outside the computation.
  bool is_given() const { return op == Op::input || op == Op::table; }
  bool operator==(const Node& other) const;
};

/// What people know a node by. It is no part of the node's identity.
struct DebugInfo {
  std::string name{};
  std::string place{};  ///< "model.pin:12"
  int step = 0;         ///< Which of several unrolled steps made the node.
};

/// Whether no device pads the rows of this shape.
inline bool is_dense(const Shape& shape) { return shape.size() < 2 || shape.back() % 16 == 0; }

/// Immutable, interned nodes. Operands always precede their users.
class Graph {
 public:
  /// The id of this node, which is created with the current note if the graph lacks it.
  NodeId add(Node node);

  NodeId constant(double value, Shape shape = {});
  NodeId table(std::shared_ptr<const Table> numbers, Shape shape);
  NodeId input(std::uint64_t slot, Shape shape, Variability variability);
  NodeId scalar(Op op, NodeIds operands);
  NodeId load(NodeId source, Indices indices, Shape shape);
  /// The same elements in C order.
  NodeId reshape(NodeId source, const Shape& shape);
  /// A `coordinate`, `before` or `beyond` node.
  NodeId position(Op op, Index index, Shape shape);
  /// A node without axes, repeated over `shape`.
  NodeId broadcast(NodeId node, const Shape& shape);
  /// One node for each plane that the call gives.
  NodeIds call(std::shared_ptr<const Call> call, const NodeIds& operands);

  /// Adds a node of another graph, with new operands.
  NodeId copy(const Graph& from, NodeId id, NodeIds operands);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const std::shared_ptr<const Table>& table_of(NodeId id) const { return tables_[nodes_[id].id]; }
  const Call& call_of(NodeId id) const { return *calls_[nodes_[id].id]; }
  bool calls_host(NodeId id) const {
    return nodes_[id].op == Op::call && call_of(id).on_host() != nullptr;
  }

  const DebugInfo& debug_info(NodeId id) const { return debug_info_[id]; }
  /// Names a node, unless it has a name.
  void name(NodeId id, const std::string& name);
  /// The note for the nodes that are created next.
  DebugInfo& current_debug_info() { return current_debug_info_; }

  template <class Archive>
  friend void serialize(Archive& archive, Graph& graph);

 private:
  std::uint64_t number_of(std::shared_ptr<const Call> call);

  std::deque<Node> nodes_;  // A deque, so that references survive additions.
  std::deque<DebugInfo> debug_info_;
  std::vector<std::shared_ptr<const Table>> tables_;
  std::vector<std::shared_ptr<const Call>> calls_;
  std::unordered_multimap<std::size_t, NodeId> by_hash_;
  DebugInfo current_debug_info_;
};

/// The nodes that `roots` need, operands first, in depth-first order. The walk includes a node for
/// which `stop` holds, but not its operands.
NodeIds needed_by(const Graph& graph, const NodeIds& roots,
                  const std::function<bool(NodeId)>& stop = {});

/// The same for one point: the walk leaves out the source of a `lookup`.
NodeIds needed_at_a_point(const Graph& graph, const NodeIds& roots,
                          const std::function<bool(NodeId)>& stop);

/// The nodes that a fold computes anew for each element, operands first. They have more axes than
/// the fold, and are never stored.
NodeIds fold_body(const Graph& graph, const Node& fold);

}  // namespace pinion::ir
