#include "core/ir/print.hpp"

#include <fmt/ranges.h>

#include <array>

namespace pinion::ir {
namespace {

std::string to_text(const Index& index) {
  constexpr std::array edge_names{"", " clamp", " cyclic", " reflect", " mirror"};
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

/// Returns the words for a payload, but for its indices.
struct PayloadText {
  const Graph& graph;
  NodeId id;

  static std::string later(std::int64_t ahead) {
    return ahead == 0 ? "" : fmt::format(", ahead {}", ahead);
  }

  std::string operator()(const Constant& constant) const { return fmt::to_string(constant.value); }
  std::string operator()(const Table& table) const { return fmt::to_string(table.number); }
  std::string operator()(const Input& input) const { return fmt::to_string(input.slot); }
  std::string operator()(const Time& time) const {
    return fmt::format("period {}{}", time.period, later(time.ahead));
  }
  std::string operator()(const Random& random) const {
    return fmt::format("key {}{}", random.key, later(random.ahead));
  }
  std::string operator()(const Fold& fold) const { return std::string(name_of(fold.combiner)); }
  std::string operator()(const Reduce& reduce) const {
    return fmt::format("{}{}", name_of(reduce.combiner),
                       reduce.block.empty() ? "" : ", blocks " + to_string(reduce.block));
  }
  std::string operator()(const Pool& pool) const {
    return fmt::format("{}, patches {}", name_of(pool.combiner), to_string(pool.patch));
  }
  std::string operator()(const Update& update) const {
    return fmt::format("from {} by {}", to_string(update.origin), to_string(update.steps));
  }
  std::string operator()(const Place& place) const { return (*this)(place.where); }
  std::string operator()(const Argument& argument) const {
    return fmt::format("{} of loop {}", argument.place, argument.loop);
  }
  std::string operator()(const CallResult& result) const {
    return fmt::format("{}.{}", graph.call_of(id).name, result.output);
  }
  std::string operator()(const auto& /*other*/) const { return ""; }
};

}  // namespace

std::string to_text(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  std::vector<std::string> arguments{std::visit(PayloadText{graph, id}, node.payload)};
  std::erase(arguments, "");
  for (NodeId operand : node.operands) arguments.push_back(fmt::format("%{}", operand));
  for (const Index& index : node.any_indices()) arguments.push_back(to_text(index));
  if (node.format.rounds()) arguments.push_back(to_string(node.format));
  return fmt::format("%{} = {}({}) {}{}", id, name_of(node.op), fmt::join(arguments, ", "),
                     name_of(node.type), to_string(node.shape));
}

std::string to_text(const Graph& graph, const NodeIds& roots, WithDebugInfo detail) {
  std::string text;
  for (NodeId id : needed_by(graph, roots)) {
    const DebugInfo& debug_info = graph.debug_info(id);
    text += "  " + to_text(graph, id);
    if (detail == WithDebugInfo::shown && !debug_info.name.empty())
      text += fmt::format("  # {} {}", debug_info.name, debug_info.place);
    text += '\n';
  }
  return text;
}

}  // namespace pinion::ir
