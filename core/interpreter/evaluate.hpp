// The reference interpreter: each node is computed whole, straight from its definition.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::interpreter {

/// A node's elements in C order. In f32, each is exactly a float.
using Values = std::shared_ptr<const ir::Table>;

struct Environment {
  Precision precision = Precision::f64;
  std::int64_t time = 0;
  /// The values of an input slot.
  std::function<Values(std::uint64_t slot)> input{};
  unsigned threads = 1;
};

std::vector<Values> evaluate(const ir::Graph& graph, const ir::NodeIds& roots,
                             const Environment& environment);

}  // namespace pinion::interpreter
