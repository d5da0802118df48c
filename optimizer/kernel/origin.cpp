#include "optimizer/kernel/origin.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <set>

namespace pinion::optimizer {
namespace {

/// "3,5-7"
std::string as_runs(const std::set<long>& lines) {
  std::string text;
  for (const long line : lines) {
    if (!lines.contains(line - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", line);
    } else if (!lines.contains(line + 1)) {
      text += fmt::format("-{}", line);
    }
  }
  return text;
}

}  // namespace

Origin origin_of(const ir::Graph& graph, const ir::NodeIds& nodes) {
  Origin origin;
  std::set<std::string_view> names;
  std::set<std::string_view> places;
  for (ir::NodeId id : nodes) {
    // A number is noted where it was first written, wherever it is used.
    if (graph[id].is_given() || graph[id].op == ir::Op::constant) continue;
    const ir::DebugInfo& debug_info = graph.debug_info(id);
    if (!debug_info.name.empty() && names.insert(debug_info.name).second)
      origin.names.push_back(debug_info.name);
    if (!debug_info.place.empty()) places.insert(debug_info.place);
  }
  std::map<std::string_view, std::set<long>> lines_of;
  for (const std::string_view place : places) {
    const std::size_t colon = place.rfind(':');
    for (std::size_t at = colon; at != std::string_view::npos; at = place.find(',', at + 1))
      lines_of[place.substr(0, colon)].insert(std::strtol(place.data() + at + 1, nullptr, 10));
  }
  for (const auto& [file, lines] : lines_of)
    origin.lines += fmt::format("{}{}:{}", origin.lines.empty() ? "" : " ", file, as_runs(lines));
  return origin;
}

}  // namespace pinion::optimizer
