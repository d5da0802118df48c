#include "allocation/legacy_sharing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "optimizer/passes/lower.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::allocation {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;
using Readers = std::map<NodeId, NodeIds>;

/// Whether a node does arithmetic on a field, and does not only move one about or give it a border.
std::vector<bool> find_computed(const ir::Graph& graph) {
  std::vector<bool> is_computed(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    const bool only_moves = node.op == Op::load || node.op == Op::select || node.op == Op::copy ||
                            node.op == Op::convert;
    if (only_moves) {
      is_computed[id] =
          std::ranges::any_of(node.operands, [&](NodeId in) { return is_computed[in]; });
    } else {
      is_computed[id] = node.varies() && !node.operands.empty() && !graph.calls_host(id);
    }
  }
  return is_computed;
}

/// The values that Cog kept in shared buffers, with their readers. It fused a value only into
/// readers of the same point, and let nothing follow one that was probed or met a CPU kernel.
Readers find_shared(const ir::Graph& graph, const NodeIds& order, const NodeIds& roots) {
  const std::vector<bool> is_computed = find_computed(graph);
  Readers readers;
  std::set<NodeId> stored;
  std::set<NodeId> unshared(roots.begin(), roots.end());
  for (NodeId id : order) {
    const ir::Node& node = graph[id];
    for (NodeId operand : node.operands) {
      readers[operand].push_back(id);
      if (graph.calls_host(id)) unshared.insert(operand);
      if (node.gathers() || node.op == Op::reduce || node.reads_whole(operand))
        stored.insert(operand);
    }
  }
  std::erase_if(readers, [&](const auto& entry) {
    return !is_computed[entry.first] || !stored.contains(entry.first) ||
           unshared.contains(entry.first);
  });
  return readers;
}

std::string title_of(const ir::Graph& graph, NodeId id) {
  const ir::DebugInfo& debug_info = graph.debug_info(id);
  return (debug_info.name.empty() ? "a field of shape " + to_string(graph[id].shape)
                                  : "'" + debug_info.name + "'") +
         (debug_info.place.empty() ? "" : " (" + debug_info.place + ")");
}

/// The value whose buffer a CPU kernel could take too soon, when launched in this order.
std::optional<NodeId> find_overwritten(const ir::Graph& graph, NodeId kernel, const Readers& shared,
                                       const std::vector<std::size_t>& launch_order) {
  const NodeIds needed = needed_by(graph, {kernel});
  const std::set<NodeId> ancestors(needed.begin(), needed.end());
  const auto is_earlier = [&](NodeId id) { return launch_order[id] < launch_order[kernel]; };
  const auto is_ancestor = [&](NodeId id) { return ancestors.contains(id); };
  const std::int64_t size = element_count(graph[kernel].shape);
  for (const auto& [value, readers] : shared) {
    const std::int64_t room = element_count(graph[value].shape);
    if (room <= 4 * size && size <= 4 * room && std::ranges::all_of(readers, is_earlier) &&
        !std::ranges::all_of(readers, is_ancestor))
      return value;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> find_legacy_sharing(const detail::CircuitData& circuit) {
  const auto [graph, roots] = optimizer::choose_methods(
      optimizer::lower(circuit, Precision::f64, false).whole,
      {.schedule_kind = optimizer::ScheduleKind::host}, {.optimize = false});
  const NodeIds order = needed_by(graph, roots);
  const Readers shared = find_shared(graph, order, roots);
  std::vector<std::size_t> launch_order(graph.size());
  for (std::size_t place = 0; place < order.size(); ++place) launch_order[order[place]] = place;

  std::map<std::uint32_t, std::string> by_call;
  for (NodeId id : order) {
    const auto overwritten =
        graph.calls_host(id) ? find_overwritten(graph, id, shared, launch_order) : std::nullopt;
    if (!overwritten) continue;
    by_call[graph[id].as<ir::CallResult>().call] = fmt::format(
        "legacy buffer sharing: in Cog 4.1.47 to 4.3.5, the CPU kernel '{}' could overwrite {} "
        "while the device still read it, so results from there may differ from Pinion's",
        graph.call_of(id).name, title_of(graph, *overwritten));
  }
  std::vector<std::string> warnings;
  for (auto& [call, warning] : by_call) warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace pinion::allocation
