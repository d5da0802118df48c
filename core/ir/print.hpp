#pragma once

#include <string>

#include "core/ir/graph.hpp"

namespace pinion::ir {

enum class WithDebugInfo : std::uint8_t { shown, hidden };

/// Returns one node as text, such as "%7 = add(%3, %5) f32[64, 64]".
std::string to_text(const Graph& graph, NodeId id);

/// Returns a line for each node that `roots` need.
std::string to_text(const Graph& graph, const NodeIds& roots,
                    WithDebugInfo detail = WithDebugInfo::shown);

}  // namespace pinion::ir
