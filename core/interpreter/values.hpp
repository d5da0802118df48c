#pragma once

#include <memory>

#include "core/ir/graph.hpp"

namespace pinion::interpreter {

/// A node's elements in C order. Each is exactly a value of the node's type.
using Values = std::shared_ptr<const ir::Numbers>;

}  // namespace pinion::interpreter
