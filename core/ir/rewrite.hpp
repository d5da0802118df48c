// Copying a graph through a rule, which is how every pass works.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "core/ir/graph.hpp"

namespace pinion::ir {

/// A graph and the values wanted from it.
struct Computation {
  Graph graph;
  NodeIds roots;
};

/// Whether any root needs a CPU kernel.
bool calls_host(const Computation& computation);

/// Builds the replacement for node `id` in `into`, given its operands there, or returns nothing to
/// have the node copied.
using Rule = std::function<std::optional<NodeId>(Graph& into, NodeId id, const NodeIds& operands)>;

/// Copies what `roots` need from one graph into another, through `rule`, and returns the new roots.
/// Unneeded nodes stay behind and equal results merge, so every pass that is built on this also
/// removes dead code and common subexpressions. Where `stop` holds, `rule` gets no operands.
NodeIds rewrite_into(Graph& into, const Graph& from, const NodeIds& roots, const Rule& rule = {},
                     const std::function<bool(NodeId)>& stop = {});

/// Does what `rewrite_into` does, into a new graph.
Computation rewrite(const Computation& from, const Rule& rule);

/// What takes the place of the inputs and the time, when nodes are copied.
struct Substitution {
  /// Nodes of the new graph, by input slot. Other inputs stay as they are.
  std::map<std::uint32_t, NodeId> inputs{};
  /// Steps by which the time and the noise are moved on.
  std::int64_t later = 0;
  /// An integer node of the new graph that replaces the count of a loop's iterations.
  std::optional<NodeId> iteration{};
};

/// Copies what `roots` need into another graph, with a substitution, and returns the new roots.
NodeIds substitute(Graph& into, const Graph& from, const NodeIds& roots,
                   const Substitution& substitution);

/// Returns the input slots that `roots` need.
std::set<std::uint32_t> slots_read(const Graph& graph, const NodeIds& roots);

/// A function that makes one computation from another.
using Transform = std::function<Computation(const Computation&)>;

/// Returns the rule that copies each loop and sweep of `from` with `transform` applied to its body.
Rule with_bodies(const Graph& from, Transform transform);

/// Applies a transform to a computation, after the bodies of all the loops and sweeps within it.
Computation apply_throughout(const Computation& computation, const Transform& transform);

/// Returns the rule that copies each node of `from` with its reals in this precision.
Rule with_precision(const Graph& from, Precision precision);

}  // namespace pinion::ir
