#pragma once

#include <string>

#include "core/ir/graph.hpp"

namespace pinion::ir {

enum class Notes : std::uint8_t { shown, hidden };

/// One line for each node that `roots` need.
std::string to_text(const Graph& graph, const NodeIds& roots, Notes notes = Notes::shown);

}  // namespace pinion::ir
