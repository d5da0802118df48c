#include "core/ir/rewrite.hpp"

#include <map>
#include <ranges>
#include <unordered_map>

namespace pinion::ir {

// This member is defined here because it needs the whole of `Computation`.
const Call* Call::find_users() const {
  if (body() == nullptr) return is_users() ? this : nullptr;
  const Graph& graph = body()->graph;
  for (NodeId id : needed_by(graph, body()->roots)) {
    const Call* found = graph[id].op == Op::call ? graph.call_of(id).find_users() : nullptr;
    if (found != nullptr) return found;
  }
  return nullptr;
}

bool calls_host(const Computation& computation) {
  return std::ranges::any_of(needed_by(computation.graph, computation.roots),
                             [&](NodeId id) { return computation.graph.calls_host(id); });
}

NodeIds rewrite_into(Graph& into, const Graph& from, const NodeIds& roots, const Rule& rule,
                     const std::function<bool(NodeId)>& stop) {
  std::unordered_map<NodeId, NodeId> replacements;
  const auto replaced = [&](NodeIds ids) {
    for (NodeId& id : ids) id = replacements.at(id);
    return ids;
  };
  const DebugInfo outer = into.current_debug_info();
  for (NodeId id : needed_by(from, roots, stop)) {
    const DebugInfo& debug_info = from.debug_info(id);
    into.current_debug_info() = {.place = debug_info.place, .step = debug_info.step + outer.step};
    const NodeIds operands = stop && stop(id) ? NodeIds{} : replaced(from[id].operands);
    const std::optional<NodeId> custom = rule ? rule(into, id, operands) : std::nullopt;
    const NodeId replacement = custom ? *custom : into.copy(from, from[id], operands);
    into.name(replacement, debug_info.name);
    replacements[id] = replacement;
  }
  into.current_debug_info() = outer;
  return replaced(roots);
}

Computation rewrite(const Computation& from, const Rule& rule) {
  Computation result;
  result.roots = rewrite_into(result.graph, from.graph, from.roots, rule);
  return result;
}

NodeIds substitute(Graph& into, const Graph& from, const NodeIds& roots,
                   const Substitution& substitution) {
  return rewrite_into(into, from, roots, [&](Graph&, NodeId id, const NodeIds& operands) {
    Node node = from[id];
    const auto* input = std::get_if<Input>(&node.payload);
    if (input != nullptr && substitution.inputs.contains(input->slot))
      return substitution.inputs.at(input->slot);
    if (auto* time = std::get_if<Time>(&node.payload)) {
      time->ahead += substitution.later;
      if (const std::optional<NodeId> count = substitution.iteration) {
        const NodeId ahead = into.constant(static_cast<double>(time->ahead), Type::integer);
        return time->ahead == 0 ? *count : into.scalar(Op::add, {*count, ahead});
      }
    }
    if (node.op == Op::random && node.varies())
      std::get<Random>(node.payload).ahead += substitution.later;
    return into.copy(from, std::move(node), operands);
  });
}

std::set<std::uint32_t> slots_read(const Graph& graph, const NodeIds& roots) {
  std::set<std::uint32_t> slots;
  for (NodeId id : needed_by(graph, roots)) {
    if (const auto* input = std::get_if<Input>(&graph[id].payload)) slots.insert(input->slot);
  }
  return slots;
}

Rule with_bodies(const Graph& from, Transform transform) {
  // All results of one call must keep sharing it.
  const auto changed = std::make_shared<std::map<const Call*, std::shared_ptr<const Call>>>();
  return [&from, transform = std::move(transform), changed](
             Graph& into, NodeId id, const NodeIds& operands) -> std::optional<NodeId> {
    if (from[id].op != Op::call || from.call_of(id).body() == nullptr) return std::nullopt;
    std::shared_ptr<const Call>& known = (*changed)[&from.call_of(id)];
    if (!known) {
      Call call = from.call_of(id);
      auto* loop = std::get_if<Loop>(&call.what);
      auto& body = loop != nullptr ? loop->body : std::get<Sweep>(call.what).body;
      body = std::make_shared<const Computation>(transform(*body));
      known = std::make_shared<const Call>(std::move(call));
    }
    return into.call(known, operands)[from[id].as<CallResult>().output];
  };
}

Computation apply_throughout(const Computation& computation, const Transform& transform) {
  const Graph& graph = computation.graph;
  const auto has_body = [&](NodeId id) {
    return graph[id].op == Op::call && graph.call_of(id).body() != nullptr;
  };
  if (std::ranges::none_of(std::views::iota(NodeId{0}, graph.size()), has_body))
    return transform(computation);
  return transform(rewrite(computation, with_bodies(graph, [&](const Computation& body) {
                             return apply_throughout(body, transform);
                           })));
}

Rule with_precision(const Graph& from, Precision precision) {
  const Rule for_loops = with_bodies(from, [precision](const Computation& body) {
    return rewrite(body, with_precision(body.graph, precision));
  });
  return [&from, precision, for_loops](Graph& into, NodeId id, const NodeIds& operands) {
    if (const std::optional<NodeId> result = for_loops(into, id, operands)) return *result;
    Node node = from[id];
    if (is_real(node.type)) node.type = real_type(precision);
    return into.copy(from, std::move(node), operands);
  };
}

}  // namespace pinion::ir
