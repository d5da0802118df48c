#pragma once

#include <string>

#include "core/ir/graph.hpp"

namespace pinion::ir {

enum class WithDebugInfo : std::uint8_t { shown, hidden };

/// One line for each node that `roots` need.
std::string to_text(const Graph& graph, const NodeIds& roots,
                    WithDebugInfo notes = WithDebugInfo::shown);

}  // namespace pinion::ir
