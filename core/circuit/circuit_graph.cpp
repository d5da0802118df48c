#include <fmt/ranges.h>

#include <array>
#include <pinion/circuit_graph.hpp>

namespace pinion {
namespace {

std::string label_of(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (!label.empty() && !line.empty()) label += "\\n";
    for (const char c : line)
      label += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  return label;
}

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t max_named = 8;
  if (names.size() > max_named) {
    names[max_named] = "...";
    names.resize(max_named + 1);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::string to_graphviz(const CircuitGraph& graph) {
  constexpr std::array role_colours{"khaki1", "lightblue", "palegreen", "pink"};
  std::string text = "digraph circuit {\n  node [fontname=\"sans-serif\", style=filled];\n";
  std::size_t number = 0;
  for (const auto& [name, role, type] : graph.fields) {
    text += fmt::format("  n{} [label=\"{}\", fillcolor={}];\n", number++,
                        label_of({to_string(role) + ' ' + name, to_string(type)}),
                        role_colours.at(static_cast<std::size_t>(role)));
  }
  for (const CircuitGraph::Kernel& kernel : graph.kernels) {
    text += fmt::format("  n{} [label=\"{}\", shape=box, fillcolor={}];\n", number++,
                        label_of({kernel.name + (kernel.is_on_host ? " (CPU kernel)" : ""),
                                  some_of(kernel.values), kernel.lines}),
                        kernel.is_on_host ? "wheat" : "gray92");
  }
  for (const auto& [from, to, is_feedback] : graph.edges) {
    text += fmt::format("  n{} -> n{}{};\n", from, to,
                        is_feedback ? " [style=dashed, constraint=false]" : "");
  }
  return text + "}\n";
}

}  // namespace pinion
