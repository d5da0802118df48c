// Gives nodes a leading axis over the members of an ensemble. A node that is the same for all
// members is shared, and keeps its shape.
#pragma once

#include <map>

#include "core/circuit/circuit_data.hpp"
#include "core/ir/rewrite.hpp"

namespace pinion::transforms {

struct Members {
  std::int64_t count = 1;
  /// Whether each member has random values of its own.
  bool are_independent = false;
  /// The circuit's CPU kernels, to which each member's application is added.
  std::vector<CpuOperator>* cpu_kernels = nullptr;
};

/// A node of the new graph.
struct Batched {
  ir::NodeId id = 0;
  bool has_members = false;
};

class MemberAxis {
 public:
  using Inputs = std::function<Batched(std::uint32_t slot, const ir::Node& input)>;

  /// `active`, if given, is 1 for the members whose results are used, and 0 for the others.
  MemberAxis(const ir::Graph& from, ir::Graph& into, const Members& members, Inputs inputs,
             std::optional<ir::NodeId> active = {})
      : from_(from), into_(into), members_(members), inputs_(std::move(inputs)), active_(active) {}

  /// Copies what a node needs, and returns the node.
  Batched copy(ir::NodeId root);
  /// Returns a node with the axis of members and then `shape`. It has that shape for each member,
  /// or no axes.
  ir::NodeId spread(const Batched& node, const Shape& shape);

 private:
  using Operands = std::vector<Batched>;

  Shape with_members(const Shape& shape) const;
  ir::Index member_index(const Shape& shape) const {
    return ir::Index::along(0, shape.size() + 1, members_.count);
  }
  Batched copy_one(ir::NodeId id);
  ir::NodeId batched(ir::NodeId id, const Operands& in);
  ir::NodeId spread_anew(const Batched& given, const Shape& shape);
  /// Spreads an operand that the node reads at its own position, unless it is one shared number.
  ir::NodeId beside(const Batched& operand, const Shape& shape);
  ir::NodeId lookup(const ir::Node& node, const Operands& in);
  ir::NodeId place(const ir::Node& node, const Operands& in);

  // These are in member_calls.cpp, and return all results of a call.
  Operands call(ir::NodeId id, const Operands& in);
  Operands gradient_rule(const ir::Call& call, const Operands& in);
  ir::NodeIds fourier(const ir::Call& call, const Batched& operand);
  ir::NodeIds accumulate(const ir::Call& call, const Operands& in);
  ir::NodeIds call_for_each_member(const ir::Call& call, const Operands& in);
  Operands loop(const ir::Loop& loop, const Operands& in);

  const ir::Graph& from_;
  ir::Graph& into_;
  const Members& members_;
  Inputs inputs_;
  std::optional<ir::NodeId> active_;
  std::map<ir::NodeId, Batched> copies_;
  std::map<std::tuple<ir::NodeId, bool, Shape>, ir::NodeId> spread_;
  std::map<std::pair<std::uint32_t, ir::NodeIds>, Operands> results_;
  /// The shapes of the folds' terms. Nodes of such a shape are never stored.
  std::vector<Shape> term_shapes_;
};

}  // namespace pinion::transforms
