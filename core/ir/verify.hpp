// Checks that a graph is well formed, so that a fault is blamed on the pass that made it.
#pragma once

#include <optional>

#include "core/ir/graph.hpp"

namespace pinion::ir {

/// What passes promise about their results, beyond what holds for every graph.
struct Postconditions {
  /// Every real has this type.
  std::optional<Type> real_type{};
  bool has_no_choices = false;
  bool has_no_updates = false;
  /// Each table has become an input.
  bool has_no_tables = false;
  /// No scalar operation has only constants as operands, and each constant is rounded to its type.
  bool has_folded_constants = false;
  /// Every reduction has a block.
  bool has_blocked_reductions = false;
  /// No root is an input, or the same node as another root.
  bool has_distinct_roots = false;
};

/// Checks each node that `roots` need: the order and number of its operands, its payload, type,
/// shape, indices and variability, and the postconditions. Throws an Error that shows the first
/// node at fault.
void verify(const Graph& graph, const NodeIds& roots, const Postconditions& promised = {});

}  // namespace pinion::ir
