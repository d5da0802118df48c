#include "core/ir/loop.hpp"

#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/support/messages.hpp"

namespace pinion::ir {
namespace {

/// Decides which nodes go into a loop's body.
class BodyFinder {
 public:
  BodyFinder(const Graph& graph, const OpenLoop& open) : graph_(graph), open_(open) {
    if (open.iteration) inner_.insert(*open.iteration);
    for (const std::optional<NodeId>& argument : open.arguments) {
      if (argument) inner_.insert(*argument);
    }
    // Operands precede their users, so no earlier node can need an argument.
    const NodeId first =
        open.first_node.value_or(inner_.empty() ? graph.size() : std::ranges::min(inner_));
    const auto ends_walk = [&](NodeId id) {
      return id < first || (open.first_node && graph.calls_host(id));
    };
    for (NodeId id : needed_by(graph, open.next, ends_walk)) {
      if (ends_walk(id) || !belongs_inside(id)) continue;
      inner_.insert(id);
      // The terms of a fold would take far more memory than its result.
      if (graph[id].op != Op::fold) continue;
      for (NodeId term : fold_body(graph, graph[id])) {
        if (!needs_outer_count(term)) inner_.insert(term);
      }
    }
  }

  bool is_outside(NodeId id) { return !inner_.contains(id) && !is_cheap(id); }

 private:
  bool belongs_inside(NodeId id) const {
    const Node& node = graph_[id];
    if (open_.first_node && !node.operands.empty() && node.is_storable())
      return !needs_outer_count(id);
    if (std::ranges::none_of(node.operands, [&](NodeId in) { return inner_.contains(in); }))
      return false;
    if (graph_.calls_host(id))
      reject(
          "the CPU operator '{}' cannot run inside a loop on the device; apply it before or after "
          "the loop",
          graph_.call_of(id).name);
    return true;
  }

  /// Whether a node that all iterations share is better computed in each than read from memory.
  bool is_cheap(NodeId id) {
    constexpr int max_operations = 12;
    const Node& node = graph_[id];
    if (node.op == Op::constant || node.op == Op::load || node.op == Op::add_points ||
        !node.is_storable())
      return !needs_outer_count(id);
    if (!is_scalar_op(node.op) || node.op == Op::store || node.is_uniform())
      return node.op == Op::convert && is_constant(id);
    int operations = 0;
    needed_by(graph_, {id}, [&](NodeId part) {
      const Node& term = graph_[part];
      if (operations > max_operations || term.is_uniform() || term.op == Op::constant) return true;
      const bool is_line =
          term.op == Op::load &&
          8 * element_count(graph_[term.operands[0]].shape) <= element_count(term.shape);
      const bool is_computed =
          is_scalar_op(term.op) || std::holds_alternative<Position>(term.payload);
      operations += is_computed ? info_of(term.op).cost : (is_line ? 1 : max_operations + 1);
      return !is_computed;
    });
    return operations <= max_operations && !needs_outer_count(id);
  }

  bool is_constant(NodeId id) const { return graph_[graph_[id].operands[0]].op == Op::constant; }

  /// Whether a node reads the time, or an outer loop's count, before it has become a real.
  bool needs_outer_count(NodeId id) const {
    const auto is_real_operand = [&](NodeId part) {
      return part != id && graph_[part].is_storable();
    };
    return std::ranges::any_of(needed_by(graph_, {id}, is_real_operand), [&](NodeId part) {
      return !graph_[part].is_storable() &&
             (graph_[part].op == Op::time || graph_[part].op == Op::argument);
    });
  }

  const Graph& graph_;
  const OpenLoop& open_;
  std::unordered_set<NodeId> inner_;
};

/// A loop with fewer operands. `kept` has the old place of each.
struct PrunedLoop {
  Loop loop;
  std::vector<std::uint32_t> kept;
};

PrunedLoop without_dead_values(const Loop& loop, std::set<std::uint32_t> live) {
  const std::size_t carried = loop.body->roots.size();
  if (loop.condition) live.insert(*loop.condition);
  if (loop.count_operand) live.insert(*loop.count_operand);
  Computation body;
  for (std::size_t known = 0; known != live.size();) {
    known = live.size();
    NodeIds wanted;
    for (std::uint32_t slot : live) {
      if (slot < carried) wanted.push_back(loop.body->roots[slot]);
    }
    Computation part;
    part.roots = rewrite_into(part.graph, loop.body->graph, wanted);
    body = prune_loops(std::move(part));
    live.merge(slots_read(body.graph, body.roots));
  }
  PrunedLoop pruned{loop, {live.begin(), live.end()}};
  const auto place_of = [&](std::uint32_t slot) {
    return static_cast<std::uint32_t>(std::ranges::find(pruned.kept, slot) - pruned.kept.begin());
  };
  pruned.loop.body = std::make_shared<const Computation>(
      rewrite(body, [&](Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
        const auto* input = std::get_if<Input>(&body.graph[id].payload);
        if (input == nullptr) return std::nullopt;
        return into.input(place_of(input->slot), body.graph[id]);
      }));
  if (loop.condition) pruned.loop.condition = place_of(*loop.condition);
  if (loop.count_operand) pruned.loop.count_operand = place_of(*loop.count_operand);
  return pruned;
}

std::optional<Affine> affine_sum(Affine a, const Affine& b, std::int64_t factor) {
  if (a.iteration && b.iteration && a.iteration != b.iteration) return std::nullopt;
  if (b.iteration) a.iteration = b.iteration;
  a.offset += factor * b.offset;
  a.step += factor * b.step;
  a.scales.resize(std::max(a.scales.size(), b.scales.size()));
  for (std::size_t axis = 0; axis < b.scales.size(); ++axis)
    a.scales[axis] += factor * b.scales[axis];
  return a;
}

bool is_number(const Affine& value) {
  return value.step == 0 && std::ranges::count(value.scales, 0) == std::ssize(value.scales);
}

std::optional<Affine> affine_of_operands(const Node& node, const std::vector<Affine>& in) {
  constexpr std::int64_t max_factor = 1 << 24;
  switch (node.op) {
    case Op::convert: return node.type == Type::boolean ? std::nullopt : std::optional(in[0]);
    case Op::add: return affine_sum(in[0], in[1], 1);
    case Op::subtract: return affine_sum(in[0], in[1], -1);
    case Op::negate: return affine_sum({}, in[0], -1);
    case Op::load: return node.gathers() ? std::nullopt : std::optional(in[0]);
    case Op::multiply: {
      const std::size_t factor = is_number(in[0]) ? 0 : 1;
      const Affine& other = in[1 - factor];
      if (!is_number(in[factor]) || std::max({std::abs(in[factor].offset), std::abs(other.step),
                                              std::abs(other.offset)}) > max_factor)
        return std::nullopt;
      return affine_sum({}, other, in[factor].offset);
    }
    default: return std::nullopt;
  }
}

std::optional<Affine> affine_within(const Graph& graph, NodeId id, int depth) {
  const Node& node = graph[id];
  if (const auto* constant = std::get_if<Constant>(&node.payload)) {
    if (constant->value != std::floor(constant->value) || std::abs(constant->value) > max_integer)
      return std::nullopt;
    return Affine{static_cast<std::int64_t>(constant->value)};
  }
  if ((node.op == Op::argument && node.type == Type::integer) || node.payload == Payload(Time{}))
    return Affine{.step = 1, .iteration = id};
  if (node.op == Op::coordinate) {
    const Index& index = node.as<Position>().index;
    if (index.divisor != 1 || !index.stays_inside(node.shape)) return std::nullopt;
    return Affine{.offset = index.offset, .scales = index.scales};
  }
  if (depth == 0 || node.operands.empty() || node.operands.size() > 2) return std::nullopt;
  std::vector<Affine> operands;
  for (NodeId operand : node.operands) {
    const std::optional<Affine> known = affine_within(graph, operand, depth - 1);
    if (!known) return std::nullopt;
    operands.push_back(*known);
  }
  return affine_of_operands(node, operands);
}

}  // namespace

void reject_escaped_argument() {
  reject("a field that was made in the body of a loop is used outside it; let the loop carry it");
}

NodeIds add_loop(Graph& graph, Loop loop, const NodeIds& operands) {
  const std::size_t carried = loop.body->roots.size();
  Call call{.name = "a loop", .what = std::move(loop)};
  for (NodeId operand : operands) call.inputs.push_back({graph[operand].shape});
  call.outputs.assign(call.inputs.begin(),
                      call.inputs.begin() + static_cast<std::ptrdiff_t>(carried));
  return graph.call(std::make_shared<const Call>(std::move(call)), operands);
}

NodeIds close_loop(Graph& graph, const OpenLoop& open) {
  BodyFinder finder(graph, open);
  NodeIds operands = open.initial;
  std::unordered_map<NodeId, std::uint32_t> slot_of;
  for (std::uint32_t k = 0; k < open.arguments.size(); ++k) {
    if (open.arguments[k]) slot_of[*open.arguments[k]] = k;
  }
  const auto is_input = [&](NodeId id) { return slot_of.contains(id) || finder.is_outside(id); };
  const auto as_input = [&](Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    if (id == open.iteration)
      return into.add({Op::time, Type::integer, {}, {}, Time{}, Variability::each_step});
    if (slot_of.contains(id)) return into.input(slot_of[id], graph[id]);
    if (!finder.is_outside(id)) return std::nullopt;
    operands.push_back(id);
    return into.input(operands.size() - 1, graph[id].type, graph[id].shape,
                      Variability::on_request);
  };
  Computation body;
  body.roots = rewrite_into(body.graph, graph, open.next, as_input, is_input);
  Loop loop = open.loop;
  loop.body = std::make_shared<const Computation>(std::move(body));
  if (open.count) {
    loop.count_operand = operands.size();
    operands.push_back(*open.count);
  }
  return add_loop(graph, std::move(loop), operands);
}

Computation prune_loops(Computation computation) {
  using Use = std::pair<std::uint32_t, NodeIds>;
  // Pruning one loop can leave results of an earlier one unused.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const Graph& graph = computation.graph;
    const auto use_of = [&](NodeId id) {
      return Use{graph[id].as<CallResult>().call, graph[id].operands};
    };
    std::map<Use, std::set<std::uint32_t>> live;
    for (NodeId id : needed_by(graph, computation.roots)) {
      if (graph.loop_of(id) != nullptr) live[use_of(id)].insert(graph[id].as<CallResult>().output);
    }
    if (live.empty()) break;
    std::map<Use, PrunedLoop> pruned;
    computation = rewrite(
        computation, [&](Graph& into, NodeId id, const NodeIds& in) -> std::optional<NodeId> {
          if (graph.loop_of(id) == nullptr) return std::nullopt;
          const Use use = use_of(id);
          if (!pruned.contains(use))
            pruned.emplace(use, without_dead_values(*graph.loop_of(id), live[use]));
          const auto& [loop, kept] = pruned.at(use);
          has_changed = has_changed || kept.size() < in.size();
          NodeIds operands;
          for (std::uint32_t place : kept) operands.push_back(in[place]);
          return add_loop(
              into, loop,
              operands)[std::ranges::find(kept, graph[id].as<CallResult>().output) - kept.begin()];
        });
  }
  return computation;
}

std::optional<Affine> as_affine(const Graph& graph, NodeId id) {
  constexpr int max_depth = 12;
  std::optional<Affine> value = affine_within(graph, id, max_depth);
  if (value) value->scales.resize(graph[id].shape.size());
  return value;
}

}  // namespace pinion::ir
