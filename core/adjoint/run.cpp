#include "core/adjoint/run.hpp"

#include "core/adjoint/loop_rule.hpp"
#include "core/circuit/rounding.hpp"
#include "core/ir/loop.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::adjoint {
namespace {

using detail::Declaration;
using ir::Variability;

const Declaration& find_field(const detail::CircuitData& circuit, const std::string& name) {
  const auto known = circuit.declaration_named.find(name);
  if (known != circuit.declaration_named.end()) return circuit.declarations[known->second];
  std::vector<FieldInfo> fields;
  for (const Declaration& declaration : circuit.declarations) fields.push_back(declaration.info);
  detail::reject_unknown_field(name, fields);
}

Slots inputs_of(const ir::Computation& computation) {
  return slots_read(computation.graph, computation.roots);
}

/// Returns the row of a table that an integer without axes names.
NodeId row_of(ir::Graph& graph, NodeId table, NodeId row) {
  const Shape shape(graph[table].shape.begin() + 1, graph[table].shape.end());
  NodeIds positions{row};
  for (const ir::Index& index : ir::identity_indices(shape))
    positions.push_back(graph.position(Op::coordinate, index, shape));
  return graph.broadcast(graph.lookup(table, positions), shape);
}

/// Returns one row of a table that requests write before each block.
NodeId fixed_row(ir::Graph& graph, std::uint32_t slot, const Shape& shape, std::int64_t row,
                 std::int64_t rows) {
  ir::Indices indices = ir::identity_indices(shape);
  indices.insert(indices.begin(), ir::Index::fixed(row, shape.size(), rows));
  return graph.load(
      graph.input(slot, ir::field_element, joined({rows}, shape), Variability::each_step), indices,
      shape);
}

/// Keeps the optimizer from joining a step's last product with a sum of the next step, which would
/// make the bits depend on the length of a block.
NodeId between_steps(ir::Graph& graph, NodeId id) {
  return graph[id].op == Op::input || graph[id].op == Op::copy ? id : graph.distinct_copy(id);
}

}  // namespace

RunAdjoint::RunAdjoint(detail::CircuitData circuit, const DerivativeQuery& query,
                       Precision precision)
    : circuit_(std::move(circuit)),
      wanted_(all_slots_of(query.wrt)),
      given_(all_slots_of(query.given)),
      series_(all_slots_of(query.series)) {
  check_formats(circuit_, precision);
  apply_rounding(circuit_);
  NodeIds roots;
  for (const auto& [declaration, plane, storage] : circuit_.slots) {
    const Declaration& owner = circuit_.declarations[declaration];
    if (!owner.next.empty() && owner.next[plane] != owner.planes[plane]) {
      step_.carried.push_back(step_.slots);
      roots.push_back(owner.next[plane]);
    }
    ++step_.slots;
  }
  std::ranges::copy(planes_of(query.recorded), std::back_inserter(roots));
  step_.values = copy_of(roots);
  derive_start();
  const ir::Computation outputs = copy_of(planes_of(query.outputs));
  settings_ = {
      precision,
      query.follows_branches || has_data_branches(step_.values) || has_data_branches(outputs),
      loop_cotangents};

  const std::vector<Slots> dependence = find_dependence(start_);
  Slots sources;
  for (std::uint32_t slot = 0; slot < step_.slots; ++slot) {
    if (intersect(dependence[start_.roots[slot]], wanted_)) sources.insert(slot);
  }
  const Slots seeded = derive_end(outputs, step_.varied_by(sources), query.wants_values);
  adjoint_.emplace(step_, sources, seeded, settings_);
  derive_finish(seeded);
  Slots needed = inputs_of(adjoint_->backward);
  snapshot_ = carried_among(step_.needed_for(needed));
  needed.merge(inputs_of(at_end_.values));
  first_pass_ = carried_among(step_.needed_for(needed));
}

std::vector<std::uint32_t> RunAdjoint::slots_of(const std::string& name) const {
  const Declaration& field = find_field(circuit_, name);
  if (field.info.role == FieldRole::probe)
    reject("'{}' is a probe, but a gradient is with respect to a param, a state or a sensor", name);
  std::vector<std::uint32_t> slots;
  for (NodeId plane : field.planes) slots.push_back(circuit_.graph[plane].as<ir::Input>().slot);
  return slots;
}

const Shape& RunAdjoint::shape_of(std::uint32_t slot) const {
  return start_.graph[start_.roots[slot]].shape;
}

Slots RunAdjoint::all_slots_of(const std::vector<std::string>& names) const {
  Slots slots;
  for (const std::string& name : names)
    std::ranges::copy(slots_of(name), std::inserter(slots, slots.end()));
  return slots;
}

NodeIds RunAdjoint::planes_of(const std::vector<std::string>& names) const {
  NodeIds planes;
  for (const std::string& name : names)
    std::ranges::copy(find_field(circuit_, name).planes, std::back_inserter(planes));
  return planes;
}

Slots RunAdjoint::carried_among(const Slots& slots) const {
  Slots carried;
  std::ranges::set_intersection(slots, step_.carried, std::inserter(carried, carried.end()));
  return carried;
}

/// Copies nodes of the circuit. A plane that keeps its value changes no more often than a param.
ir::Computation RunAdjoint::copy_of(const NodeIds& roots) const {
  ir::Computation copy;
  const auto rule = [&](ir::Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    const ir::Node& node = circuit_.graph[id];
    if (node.op == Op::argument) ir::reject_escaped_argument();
    if (node.op != Op::input) return std::nullopt;
    const std::uint32_t slot = node.as<ir::Input>().slot;
    const bool varies = series_.contains(slot) || std::ranges::binary_search(step_.carried, slot);
    return into.input(slot, node.type, node.shape,
                      varies ? Variability::each_step : Variability::on_request);
  };
  copy.roots = rewrite_into(copy.graph, circuit_.graph, roots, rule);
  return ir::prune_loops(std::move(copy));
}

void RunAdjoint::derive_start() {
  ir::Graph& graph = start_.graph;
  std::map<std::uint32_t, NodeId> initial;
  const auto at_reset = [&](ir::Graph&, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    ir::Node node = circuit_.graph[id];
    if (node.op == Op::input) return initial.at(node.as<ir::Input>().slot);
    if (node.op == Op::time) return graph.constant(0, node.type);
    node.variability = Variability::never;
    return node.op == Op::random ? std::optional(graph.add(std::move(node))) : std::nullopt;
  };
  // An initial value can only name fields that were declared before it.
  for (std::uint32_t slot = 0; slot < step_.slots; ++slot) {
    const auto& [declaration, plane, storage] = circuit_.slots[slot];
    const Declaration& owner = circuit_.declarations[declaration];
    const NodeId own =
        graph.input(slot, ir::field_element, circuit_.graph[owner.planes[plane]].shape,
                    Variability::on_request);
    const bool is_input = owner.initial.empty() || given_.contains(slot) || series_.contains(slot);
    NodeId& value = initial[slot] = own;
    if (!owner.initial.empty())
      value = rewrite_into(graph, circuit_.graph, {owner.initial[plane]}, at_reset)[0];
    if (!is_input && wanted_.contains(slot)) value = graph.scalar(Op::add, {value, own});
    if (owner.initial.empty()) given_.insert(slot);
    start_.roots.push_back(is_input ? own : value);
  }
  start_ = ir::prune_loops(std::move(start_));
}

ir::Substitution RunAdjoint::start_inputs(ir::Graph& graph) const {
  ir::Substitution inputs;
  for (const std::uint32_t slot : wanted_) {
    if (!given_.contains(slot))
      inputs.inputs[slot] = graph.constant(-0.0, ir::field_element, shape_of(slot));
  }
  return inputs;
}

/// Returns the slots that the outputs give a cotangent.
Slots RunAdjoint::derive_end(const ir::Computation& outputs, const Slots& varied,
                             bool wants_values) {
  auto& [graph, roots] = at_end_.values;
  std::map<std::size_t, std::uint32_t> seeds;
  for (std::uint32_t k = 0; k < outputs.roots.size(); ++k) {
    seeds[k] = seed_slot(k);
    if (wants_values) at_end_.results.push_back(value_slot(k));
  }
  if (wants_values) roots = rewrite_into(graph, outputs.graph, outputs.roots);
  Slots seeded;
  for (const auto& [slot, cotangent] :
       pull_back(outputs, seeds, varied, settings_).copy_into(graph, {})) {
    roots.push_back(cotangent.id());
    at_end_.results.push_back(cotangent_slot(slot));
    seeded.insert(slot);
  }
  return seeded;
}

void RunAdjoint::derive_finish(const Slots& seeded) {
  auto& [graph, roots] = finish_.values;
  Cotangents at_start = adjoint_->finish.copy_into(graph, {});
  Slots given = seeded;
  given.insert(adjoint_->active.begin(), adjoint_->active.end());
  for (const std::uint32_t slot : given) {
    if (series_.contains(slot)) continue;
    add_to(at_start, slot,
           {graph, graph.input(cotangent_slot(slot), ir::field_element, shape_of(slot),
                               Variability::each_step)});
  }
  ir::Substitution inputs = start_inputs(graph);
  std::map<std::size_t, std::uint32_t> seeds;
  for (const auto& [slot, cotangent] : at_start)
    inputs.inputs[seeds[slot] = cotangent_slot(slot)] = cotangent.id();
  Settings once = settings_;
  once.guards_products = once.guards_products || has_data_branches(start_);
  for (const auto& [slot, gradient] :
       pull_back(start_, seeds, wanted_, once).copy_into(graph, inputs)) {
    roots.push_back(gradient.id());
    finish_.results.push_back(gradient_slot(slot));
  }
}

bool RunAdjoint::ends_with_states() const {
  return !carried_among(inputs_of(at_end_.values)).empty();
}

Assignments RunAdjoint::at_start() const {
  Slots needed = step_.needed_for(first_pass_);
  for (const ir::Computation* part : {&at_end_.values, &adjoint_->backward, &finish_.values})
    needed.merge(inputs_of(*part));
  Assignments start;
  NodeIds roots;
  for (const std::uint32_t slot : needed) {
    if (slot >= step_.slots || given_.contains(slot) || series_.contains(slot)) continue;
    roots.push_back(start_.roots[slot]);
    start.results.push_back(slot);
  }
  ir::Graph& graph = start.values.graph;
  start.values.roots = substitute(graph, start_.graph, roots, start_inputs(graph));
  return start;
}

Assignments RunAdjoint::forward(const Slots& carried, std::int64_t rows) const {
  Assignments step{.results = {carried.begin(), carried.end()}};
  ir::Graph& graph = step.values.graph;
  const NodeId row =
      graph.add({Op::time, ir::Type::integer, {}, {}, ir::Time{rows}, Variability::each_step});
  ir::Substitution state;
  for (const std::uint32_t slot : series_) {
    const Shape table = joined({rows}, shape_of(slot));
    state.inputs[slot] =
        row_of(graph, graph.input(slot, ir::field_element, table, Variability::on_request), row);
  }
  step_.advance(graph, state);
  for (const std::uint32_t slot : carried) step.values.roots.push_back(state.inputs.at(slot));
  return step;
}

bool RunAdjoint::can_block() const {
  const auto calls = [](const ir::Computation& part) {
    return std::ranges::any_of(needed_by(part.graph, part.roots), [&](NodeId id) {
      return part.graph[id].op == Op::call && part.graph.rule_of(id) == nullptr &&
             part.graph[id].varies() &&
             !std::holds_alternative<ir::Accumulate>(part.graph.call_of(id).what);
    });
  };
  const ir::Computation replay = forward(snapshot_, 1).values;
  // A state that takes a fixed value would be hoisted within a block, and rounded differently.
  const auto varies = [&](NodeId id) { return replay.graph[id].varies(); };
  return !calls(replay) && !calls(adjoint_->backward) && std::ranges::all_of(replay.roots, varies);
}

Assignments RunAdjoint::backward(const BlockShape& block) const {
  Assignments all;
  auto& [graph, roots] = all.values;
  std::vector<ir::Substitution> steps;
  ir::Substitution state;
  for (; state.later < block.steps; ++state.later) {
    graph.current_debug_info().step = static_cast<int>(state.later);
    for (const std::uint32_t slot : series_)
      state.inputs[slot] = fixed_row(graph, slot, shape_of(slot), state.later, block.steps);
    steps.push_back(state);
    if (state.later + 1 == block.steps) break;
    step_.advance(graph, state);
    for (const std::uint32_t slot : snapshot_)
      state.inputs[slot] = between_steps(graph, state.inputs.at(slot));
  }

  const AdjointStep& adjoint = *adjoint_;
  NodeIds sums;
  for (std::int64_t k = block.steps; k-- > 0;) {
    graph.current_debug_info().step = static_cast<int>(2 * block.steps - 2 - k);
    ir::Substitution& inputs = steps[k];
    for (const std::uint32_t slot : snapshot_) {
      if (block.shares_work || k + 1 == block.steps) break;
      const NodeId own =
          graph.input(slot, ir::field_element, shape_of(slot), Variability::each_step);
      inputs.inputs[slot] = graph.distinct_copy(k == 0 ? own : inputs.inputs.at(slot));
    }
    for (std::uint32_t sample = 0; sample < step_.samples(); ++sample) {
      const Shape& shape =
          step_.values.graph[step_.values.roots[step_.carried.size() + sample]].shape;
      inputs.inputs[adjoint.sample_slot(sample)] =
          fixed_row(graph, adjoint.sample_slot(sample), shape, k, block.steps);
    }
    for (std::size_t sum = 0; sum < sums.size(); ++sum)
      inputs.inputs[adjoint.sum_slot(sum)] = sums[sum];
    sums = substitute(graph, adjoint.backward.graph, adjoint.backward.roots, inputs);
    for (std::size_t fed = 0; fed < adjoint.fed.size(); ++fed) {
      roots.push_back(sums[adjoint.sums.size() + fed]);
      all.results.push_back(frame_slot(adjoint.fed[fed], k));
    }
    sums.resize(adjoint.sums.size());
    for (NodeId& sum : sums) sum = k > 0 ? between_steps(graph, sum) : sum;
  }
  for (std::size_t sum = 0; sum < sums.size(); ++sum) {
    roots.push_back(sums[sum]);
    all.results.push_back(adjoint.sum_slot(sum));
  }
  return all;
}

}  // namespace pinion::adjoint
