#pragma once

#include <string>
#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// What a task computes, in the words of its model.
struct Origin {
  /// The named values.
  std::vector<std::string> names{};
  /// "model.pin:3,5-7"
  std::string lines{};
};

Origin origin_of(const ir::Graph& graph, const ir::NodeIds& nodes);

}  // namespace pinion::optimizer
