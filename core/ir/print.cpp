#include "core/ir/print.hpp"

#include <fmt/format.h>

#include <array>

namespace pinion::ir {
namespace {

std::string to_text(const Index& index) {
  constexpr std::array edge_names{"", " clamp", " cyclic", " reflect"};
  std::string text;
  for (std::size_t axis = 0; axis < index.scales.size(); ++axis) {
    const std::int64_t scale = index.scales[axis];
    if (scale == 0) continue;
    if (!text.empty()) text += '+';
    text += scale == 1 ? fmt::format("i{}", axis) : fmt::format("{}*i{}", scale, axis);
  }
  if (text.empty()) return fmt::to_string(index.offset);
  if (index.offset != 0) text += fmt::format("{:+}", index.offset);
  if (index.divisor != 1) text = fmt::format("({})/{}", text, index.divisor);
  return text + edge_names.at(static_cast<std::size_t>(index.low)) +
         edge_names.at(static_cast<std::size_t>(index.high));
}

std::vector<std::string> arguments_of(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  std::vector<std::string> arguments;
  if (node.op == Op::constant) arguments.push_back(fmt::to_string(node.value));
  if (node.op == Op::fold || node.op == Op::reduce) arguments.emplace_back(name_of(node.combiner));
  if (node.operands.empty() && node.id != 0) arguments.push_back(fmt::to_string(node.id));
  if (node.op == Op::call)
    arguments.push_back(fmt::format("{}.{}", graph.call_of(id).name, node.output));
  if (node.ahead != 0) arguments.push_back(fmt::format("ahead {}", node.ahead));
  for (NodeId operand : node.operands) arguments.push_back(fmt::format("%{}", operand));
  for (const Index& index : node.indices) arguments.push_back(to_text(index));
  if (!node.block.empty()) arguments.push_back("blocks " + to_string(node.block));
  return arguments;
}

}  // namespace

std::string to_text(const Graph& graph, const NodeIds& roots, WithDebugInfo notes) {
  std::string text;
  for (NodeId id : needed_by(graph, roots)) {
    const Node& node = graph[id];
    const DebugInfo& debug_info = graph.debug_info(id);
    text += fmt::format("  %{} = {}({}) {}", id, name_of(node.op),
                        fmt::join(arguments_of(graph, id), ", "), to_string(node.shape));
    if (notes == WithDebugInfo::shown && !debug_info.name.empty())
      text += fmt::format("  # {} {}", debug_info.name, debug_info.place);
    text += '\n';
  }
  return text;
}

}  // namespace pinion::ir
