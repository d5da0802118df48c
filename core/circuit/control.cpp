#include "core/circuit/control.hpp"

#include <cmath>

#include "core/interpreter/evaluate.hpp"
#include "core/ir/sweep.hpp"

namespace pinion {
namespace {

using namespace detail;
using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// The most iterations that are run while a circuit is built.
constexpr std::int64_t max_iterations_now = 200'000;

/// Whether a branch costs so much that skipping it repays a loop of its own.
bool is_costly(const ir::Graph& graph, NodeId first_node, const NodeIds& roots) {
  constexpr double min_operations_per_cell = 100;
  constexpr double min_operations = 1e7;
  double operations = 0;
  double cells = 1;
  for (NodeId id : needed_by(graph, roots, [&](NodeId part) { return part < first_node; })) {
    const ir::Node& node = graph[id];
    if (id < first_node || graph.rule_of(id) != nullptr) continue;
    if (node.op == Op::call && !graph.calls_host(id)) return true;
    const auto size = static_cast<double>(element_count(node.shape));
    // A reduction, or a read at other positions, can take a pass over memory.
    operations += size * (node.gathers() ? 4 : info_of(node.op).cost);
    if (node.op == Op::reduce) {
      const auto reduced = static_cast<double>(element_count(graph[node.operands[0]].shape));
      operations += 64 * reduced;
      cells = std::max(cells, reduced);
    }
    if (node.op != Op::load || !node.gathers() ||
        node.shape.size() <= graph[node.operands[0]].shape.size())
      cells = std::max(cells, size);
  }
  return operations >= std::max(min_operations, min_operations_per_cell * cells);
}

/// Returns `taken` if the condition holds, and computes it only then. Otherwise returns `kept`.
NodeIds computed_if(const Field& condition, NodeId first_node, const NodeIds& taken,
                    const NodeIds& kept) {
  ir::Graph& graph = graph_of(condition);
  ir::OpenLoop open{
      .initial = kept, .next = taken, .count = planes_of(condition)[0], .first_node = first_node};
  open.loop.place = graph.current_debug_info().place;
  return ir::close_loop(graph, open);
}

Fields checked_next(const Fields& carried, Fields next) {
  if (next.size() != carried.size())
    reject("a loop carries {}, but its body returned {}", counted(std::ssize(carried), "field"),
           next.size());
  for (std::size_t k = 0; k < next.size(); ++k) {
    if (!broadcasts_to(as_field(next[k], Access::data(carried[k])).type(), carried[k].type())) {
      reject(
          "a loop keeps the types of what it carries, but field {} is a {} before an iteration and "
          "a {} after it",
          k, to_string(carried[k].type()), to_string(next[k].type()));
    }
  }
  return next;
}

Fields build_loop(const std::function<Field(const Fields&)>& condition, const Fields& initial,
                  const LoopBody& body, const std::optional<Operand>& count) {
  if (initial.empty()) reject("a loop must carry at least one field");
  LoopBuilder builder(Access::data(initial[0]), count);
  Fields carried;
  for (const Field& field : initial) carried.push_back(builder.carry(field));
  const Fields next = checked_next(carried, body(builder.iteration(), carried));
  if (condition)
    builder.end_unless(as_condition(condition(initial)), as_condition(condition(next)));
  return builder.finish(next);
}

}  // namespace

detail::LoopBuilder::LoopBuilder(std::shared_ptr<CircuitData> circuit,
                                 const std::optional<Operand>& count)
    : circuit_(std::move(circuit)), number_(circuit_->loops++) {
  ir::Graph& graph = circuit_->graph;
  open_.loop.place = graph.current_debug_info().place;
  if (count) {
    const Field given = as_field(*count, circuit_);
    expect(given.type() == FieldType{}, "repeat", "a number or a real 0-D scalar as the count",
           given);
    const auto* known = std::get_if<ir::Constant>(&graph[planes_of(given)[0]].payload);
    if (known == nullptr) {
      open_.count = planes_of(given)[0];
    } else if (known->value == std::floor(known->value) && known->value <= ir::max_integer) {
      open_.loop.count = static_cast<std::int64_t>(std::max(known->value, 0.0));
    } else {
      reject("the count of a loop must be a whole number of at most 2**53, but is {}",
             known->value);
    }
  }
  open_.iteration = graph.add({Op::argument,
                               ir::Type::integer,
                               {},
                               {},
                               ir::Argument{number_, 0, open_.loop.count.value_or(0)},
                               ir::Variability::each_step});
}

NodeId detail::LoopBuilder::add_argument(NodeId initial) {
  ir::Graph& graph = circuit_->graph;
  open_.initial.push_back(initial);
  const ir::Argument argument{number_, static_cast<std::uint32_t>(open_.initial.size())};
  return *open_.arguments.emplace_back(graph.add({Op::argument,
                                                  ir::field_element,
                                                  graph[initial].shape,
                                                  {},
                                                  argument,
                                                  ir::Variability::each_step}));
}

Field detail::LoopBuilder::carry(const Field& initial) {
  const Field own = as_field(initial, circuit_);
  return carried_.emplace_back(typed_like(
      own, make_field(own, arithmetic_type(own),
                      [&](std::size_t plane) { return add_argument(planes_of(own)[plane]); })));
}

void detail::LoopBuilder::end_unless(const Operand& initial, const Operand& next) {
  condition_ = {planes_of(as_field(initial, circuit_))[0], planes_of(as_field(next, circuit_))[0]};
}

std::optional<std::set<std::size_t>> detail::LoopBuilder::constant_slots(std::size_t slot) const {
  const ir::Graph& graph = circuit_->graph;
  std::set<std::size_t> slots{slot};
  bool is_constant = true;
  for (std::vector pending{slot}; !pending.empty() && is_constant;) {
    const NodeIds roots{open_.initial[pending.back()], open_.next[pending.back()]};
    pending.pop_back();
    needed_by(graph, roots, [&](NodeId id) {
      const ir::Node& node = graph[id];
      const auto* argument = std::get_if<ir::Argument>(&node.payload);
      const bool is_own = argument != nullptr && argument->loop == number_;
      if (is_own && argument->place > 0 && slots.insert(argument->place - 1).second)
        pending.push_back(argument->place - 1);
      is_constant = is_constant && node.is_uniform() &&
                    (is_own || node.op == Op::constant || ir::is_scalar_op(node.op));
      return !is_constant;
    });
  }
  return is_constant ? std::optional(slots) : std::nullopt;
}

std::optional<std::vector<double>> detail::LoopBuilder::run_now(
    const std::set<std::size_t>& slots) const {
  ir::Graph& graph = circuit_->graph;
  ir::OpenLoop part{.iteration = open_.iteration, .loop = open_.loop};
  for (const std::size_t slot : slots) {
    if (slot == open_.loop.condition) part.loop.condition = part.next.size();
    part.arguments.push_back(open_.arguments[slot]);
    part.initial.push_back(open_.initial[slot]);
    part.next.push_back(open_.next[slot]);
  }
  part.initial.push_back(graph.constant(0, ir::field_element));
  part.next.push_back(planes_of(iteration() + 1)[0]);
  std::vector<double> values;
  try {
    for (const auto& final : interpreter::evaluate(graph, ir::close_loop(graph, part),
                                                   {.max_iterations = max_iterations_now}))
      values.push_back(final->front());
  } catch (const EndlessLoop&) {
    return std::nullopt;
  }
  return values;
}

Fields detail::LoopBuilder::finish(const Fields& next) {
  Fields results = carried_;
  for (std::size_t k = 0; k < next.size(); ++k) {
    std::ranges::copy(planes_of(broadcast(next[k], carried_[k].type())),
                      std::back_inserter(open_.next));
    results[k] = with_dtype(results[k], promoted(dtype_of(results[k]), dtype_of(next[k])));
  }
  const auto can_run_now = [&] {
    return !open_.count && open_.loop.count.value_or(0) <= max_iterations_now;
  };
  if (condition_) {
    open_.loop.condition = open_.next.size();
    add_argument(condition_->first);
    open_.next.push_back(condition_->second);
    // A count that is known lets the iterations share launches, and is exact in any precision.
    const auto slots = can_run_now() ? constant_slots(*open_.loop.condition) : std::nullopt;
    if (const auto values = slots ? run_now(*slots) : std::nullopt) {
      open_.loop.count = static_cast<std::int64_t>(values->back());
      open_.loop.condition.reset();
    }
  }
  if (open_.next.empty() || open_.loop.count == 0) return with_planes(results, open_.initial);
  NodeIds finals = ir::close_loop(circuit_->graph, open_);
  std::set<std::size_t> constants;
  for (std::size_t slot = 0; slot < finals.size() && can_run_now() && !open_.loop.condition; ++slot)
    constants.merge(constant_slots(slot).value_or(std::set<std::size_t>{}));
  if (const auto values = constants.empty() ? std::nullopt : run_now(constants)) {
    for (auto value = values->begin(); const std::size_t slot : constants)
      finals[slot] = circuit_->graph.constant(*value++, ir::field_element);
  }
  return with_planes(results, finals);
}

bool detail::is_recurrence(const Fields& results) {
  if (results.empty()) return false;
  const ir::Graph& graph = graph_of(results[0]);
  const NodeIds planes = all_planes(results);
  if (graph.loop_of(planes[0]) == nullptr) return false;
  // What else the loop carries may be unused, so only these results are kept.
  ir::Computation alone;
  const NodeIds& operands = graph[planes[0]].operands;
  const auto is_operand = [&](NodeId id) { return std::ranges::count(operands, id) > 0; };
  const auto as_input = [&](ir::Graph& into, NodeId id, const NodeIds&) {
    return is_operand(id) ? std::optional(into.input(id, graph[id])) : std::nullopt;
  };
  alone.roots = rewrite_into(alone.graph, graph, planes, as_input, is_operand);
  alone = ir::prune_loops(std::move(alone));
  const std::optional<ir::LoopAsSweep> sweep = ir::as_sweep(alone.graph.call_of(alone.roots[0]));
  return sweep && sweep->is_recurrence;
}

Field detail::as_condition(const Field& value) {
  if (value.type().points() * value.type().components() != 1) {
    reject(
        "a condition must be one number, but got a {}; reduce it with np.any or np.all, or choose "
        "point by point with np.where",
        to_string(value.type()));
  }
  const Field number = rearranged(value, {.element = arithmetic_type(value).element});
  if (dtype_of(value) == booleans) return typed_like(value, number);
  return is_complex(number) ? max(real_part(number) != 0, imaginary_part(number) != 0)
                            : number != 0;
}

Fields detail::join_branches(const Field& condition, NodeId first_node, const Fields& if_true,
                             const Fields& if_false) {
  if (if_true.empty()) return {};
  ir::Graph& graph = graph_of(condition);
  NodeIds first = all_planes(if_true);
  NodeIds second = all_planes(if_false);
  const bool skips_first = is_costly(graph, first_node, first);
  const bool skips_second = is_costly(graph, first_node, second);
  NodeIds planes;
  for (std::size_t k = 0; k < first.size(); ++k) {
    planes.push_back(
        skips_first || skips_second
            ? graph.constant(0, ir::field_element, graph[first[k]].shape)
            : graph.scalar(Op::select, {graph.convert(planes_of(condition)[0], ir::Type::boolean),
                                        first[k], second[k]}));
  }
  if (skips_first != skips_second) planes = skips_first ? second : first;
  if (skips_first) planes = computed_if(condition, first_node, first, planes);
  if (skips_second) planes = computed_if(condition == 0, first_node, second, planes);
  Fields results = with_planes(if_true, planes);
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = with_dtype(results[k], promoted(dtype_of(if_true[k]), dtype_of(if_false[k])));
  return results;
}

Fields repeat(const Operand& count, const Fields& initial, const LoopBody& body) {
  return build_loop({}, initial, body, count);
}

Fields repeat_while(const std::function<Field(const Fields&)>& condition, const Fields& initial,
                    const LoopBody& body, const std::optional<Operand>& count) {
  if (!condition) reject("repeat_while: needs a condition");
  return build_loop(condition, initial, body, count);
}

Fields branch(const Field& condition, const std::function<Fields()>& if_true,
              const std::function<Fields()>& if_false) {
  const Field holds = as_condition(condition);
  const NodeId first_node = graph_of(holds).size();
  Fields first = if_true();
  Fields second = if_false();
  if (first.size() != second.size())
    reject("branch: one branch gives {}, but the other {}", counted(std::ssize(first), "field"),
           second.size());
  for (std::size_t k = 0; k < first.size(); ++k) {
    const std::vector<Field> both = as_fields("branch", {holds, first[k], second[k]});
    const FieldType type = common_type("branch", both);
    first[k] = broadcast(first[k], type);
    second[k] = broadcast(second[k], type);
  }
  return join_branches(holds, first_node, first, second);
}

}  // namespace pinion
