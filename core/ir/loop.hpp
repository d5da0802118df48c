// Making loops from nodes that were built in the enclosing graph, and dropping their dead values.
#pragma once

#include "core/ir/rewrite.hpp"

namespace pinion::ir {

/// A loop whose body is still a part of the graph around it.
struct OpenLoop {
  /// For each carried value, the `argument` node that the body reads, if it reads one.
  std::vector<std::optional<NodeId>> arguments{};
  NodeIds initial{};
  NodeIds next{};
  /// The integer `argument` node that counts the finished iterations, if the body reads one.
  std::optional<NodeId> iteration{};
  /// All but its body and its `count_operand`.
  Loop loop{};
  /// A real node without axes that gives the most iterations.
  std::optional<NodeId> count{};
  /// If given, the body has all nodes from this one on, and not just those that need an argument.
  std::optional<NodeId> first_node{};
};

/// Moves a loop's body into a graph of its own, and returns the final value of all that it carries.
/// What the iterations share is computed once, before them.
NodeIds close_loop(Graph& graph, const OpenLoop& open);

/// Throws the error for an `argument` node that is needed outside its loop.
[[noreturn]] void reject_escaped_argument();

/// Adds a loop whose operands are the initial values of its body's roots, and then any others.
NodeIds add_loop(Graph& graph, Loop loop, const NodeIds& operands);

/// Drops from each loop the carried values that no root needs, and the operands that only they did.
Computation prune_loops(Computation computation);

/// An integer as `offset + step * iteration`, plus multiples of the position on each axis.
struct Affine {
  std::int64_t offset = 0;
  std::int64_t step = 0;
  Shape scales{};
  /// The `time` or `argument` node that counts the iterations, if the integer depends on one.
  std::optional<NodeId> iteration{};
};

/// Returns a node's value in that form, if it has one. The scales are for the node's own axes.
std::optional<Affine> as_affine(const Graph& graph, NodeId id);

}  // namespace pinion::ir
