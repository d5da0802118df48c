// The reference interpreter: each node is computed whole, straight from its definition.
#pragma once

#include <cstdint>
#include <functional>
#include <pinion/error.hpp>
#include <stop_token>
#include <vector>

#include "core/interpreter/values.hpp"

namespace pinion::interpreter {

struct Environment {
  std::int64_t time = 0;
  /// Returns the values of an input slot.
  std::function<Values(std::uint32_t slot)> input{};
  unsigned threads = 1;
  /// The most iterations of a loop that has no count.
  std::int64_t max_iterations = 1'000'000;
  /// Ends a loop, with an Error.
  std::stop_token stop{};
};

/// Returns the values of each root. It cannot run users' kernels. The message of an EndlessLoop
/// from here is only the loop's place in its model.
std::vector<Values> evaluate(const ir::Graph& graph, const ir::NodeIds& roots,
                             const Environment& environment);

/// Returns the most memory that `evaluate` holds at once for the values of nodes, without inputs.
std::int64_t working_bytes(const ir::Graph& graph, const ir::NodeIds& roots);

}  // namespace pinion::interpreter
