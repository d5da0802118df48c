#include "optimizer/schedule/branches.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <ranges>
#include <tuple>

#include "optimizer/kernel/kernel.hpp"

namespace pinion::optimizer {

using ir::NodeId;

std::vector<int> number_branches(const ir::Graph& graph, const ir::NodeIds& order) {
  std::vector<int> numbers(graph.size());
  const auto call_number = [&](NodeId id) { return graph[id].as<ir::CallResult>().call; };
  std::size_t calls = 0;
  for (NodeId id : order) {
    if (graph.calls_host(id)) calls = std::max<std::size_t>(calls, call_number(id) + 1);
  }
  if (calls == 0) return numbers;

  using Calls = boost::dynamic_bitset<>;
  std::vector<Calls> before(graph.size(), Calls(calls));
  std::vector<Calls> after = before;
  for (NodeId id : order) {
    for (NodeId operand : graph[id].operands) before[id] |= before[operand];
    if (graph.calls_host(id)) before[id].set(call_number(id));
  }
  for (NodeId id : order | std::views::reverse) {
    if (graph.calls_host(id)) after[id].set(call_number(id));
    for (NodeId operand : graph[id].operands) after[operand] |= after[id];
  }

  std::map<std::tuple<std::size_t, std::size_t, Calls, Calls>, ir::NodeIds> branches;
  for (NodeId id : order)
    branches[{before[id].count(), calls - after[id].count(), before[id], after[id]}].push_back(id);
  for (int number = 0; const auto& [key, members] : branches) {
    for (NodeId id : members) numbers[id] = number;
    ++number;
  }
  return numbers;
}

std::vector<int> number_components(const ir::Graph& graph, const ir::NodeIds& order) {
  const auto counts = [&](NodeId id) {
    return graph[id].varies() && !domain_of(graph, id).empty();
  };
  boost::disjoint_sets_with_storage<> components(graph.size());
  for (NodeId id : order) {
    for (NodeId operand : graph[id].operands) {
      if (counts(id) && counts(operand)) components.union_set(id, operand);
    }
  }
  std::vector<int> numbers(graph.size());
  for (NodeId id : order)
    numbers[id] = counts(id) ? 1 + static_cast<int>(components.find_set(id)) : 0;
  return numbers;
}

}  // namespace pinion::optimizer
