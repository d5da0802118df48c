#pragma once

#include <string>
#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// What a task computes, in the words of its model.
struct Origin {
  /// The model's names for the values that the task computes.
  std::vector<std::string> names{};
  /// The lines that define them, such as "model.pin:3,5-7".
  std::string lines{};
};

Origin origin_of(const ir::Graph& graph, const ir::NodeIds& nodes);

}  // namespace pinion::optimizer
