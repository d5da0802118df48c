// The reference interpreter: each node is computed whole, straight from its definition.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/interpreter/values.hpp"

namespace pinion::interpreter {

struct Environment {
  std::int64_t time = 0;
  /// Returns the values of an input slot.
  std::function<Values(std::uint32_t slot)> input{};
  unsigned threads = 1;
};

/// Returns the values of each root. It cannot run users' kernels.
std::vector<Values> evaluate(const ir::Graph& graph, const ir::NodeIds& roots,
                             const Environment& environment);

/// Returns the most memory that `evaluate` holds at once for the values of nodes, without inputs.
std::int64_t working_bytes(const ir::Graph& graph, const ir::NodeIds& roots);

}  // namespace pinion::interpreter
