#include "core/circuit/finite_guard.hpp"

#include <algorithm>
#include <pinion/operators.hpp>
#include <span>
#include <unordered_set>

#include "core/circuit/building.hpp"
#include "core/circuit/rounding.hpp"

namespace pinion {
namespace {

using detail::Access;
using detail::CircuitData;
using detail::Declaration;
using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// Whether a load only shifts its source round, and so drops no element.
bool is_rotation(const ir::Graph& graph, const ir::Node& load) {
  if (load.shape != graph[load.operands[0]].shape || !match_axes(load.indices(), load.shape))
    return false;
  for (std::size_t axis = 0; axis < load.indices().size(); ++axis) {
    const ir::Index& index = load.indices()[axis];
    if (!index.follows(axis) ||
        (index.offset != 0 && (index.offset < 0 ? index.low : index.high) != ir::Edge::cyclic))
      return false;
  }
  return true;
}

/// The operands of which any element that is not finite makes some element of the node so.
NodeIds carried_by(const ir::Graph& graph, const ir::Node& node) {
  if (node.op == Op::quantize)
    return node.format.is_narrow() && node.format.saturates() ? NodeIds{} : node.operands;
  if (node.op == Op::divide) return {node.operands[0]};
  const bool carries = node.op == Op::load ? is_rotation(graph, node)
                                           : info_of(node.op).has(ir::OpInfo::keeps_non_finite);
  return carries ? node.operands : NodeIds{};
}

std::unordered_set<NodeId> carried_into(const ir::Graph& graph, NodeIds pending) {
  std::unordered_set<NodeId> reached;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (reached.insert(id).second)
      std::ranges::copy(carried_by(graph, graph[id]), std::back_inserter(pending));
  }
  return reached;
}

template <class Visit>
void for_each_changing_plane(CircuitData& circuit, const Visit& visit) {
  for (Declaration& state : circuit.declarations) {
    for (std::size_t k = 0; k < state.next.size(); ++k) visit(state.planes[k], state.next[k]);
  }
}

/// Makes a state or a sensor infinite where it would saturate. The circuit could turn a sensor's
/// infinity into a wrong finite number, so it reads the saturated values.
void check_saturation(CircuitData& circuit) {
  ir::Graph& graph = circuit.graph;
  std::map<NodeId, NodeId> saturated;
  std::vector<detail::RangeCheck> checks;
  for (auto& [declaration, plane, storage] : circuit.slots) {
    const NumberFormat unchecked = storage.format;
    if (!unchecked.rounds()) continue;
    storage.format.is_checked = unchecked.saturates();
    const Declaration& owner = circuit.declarations[declaration];
    // A sensor that forcing data has replaced is hidden, and has its check already.
    if (owner.info.role != FieldRole::sensor || owner.info.name.empty()) continue;
    const NodeId frame = owner.planes[plane];
    checks.push_back(
        {owner.info.name, true, unchecked, detail::range_flag(graph, frame, unchecked)});
    if (unchecked.saturates()) saturated[frame] = graph.quantize(frame, unchecked);
  }
  if (!saturated.empty()) {
    detail::rewrite_values(circuit, [&](ir::Graph&, NodeId id, const NodeIds&) {
      return saturated.contains(id) ? std::optional(saturated.at(id)) : std::nullopt;
    });
  }
  std::ranges::move(checks, std::back_inserter(circuit.range_checks));
  for (const auto& [declaration, plane, storage] : circuit.slots) {
    if (!storage.format.is_checked) continue;
    Declaration& owner = circuit.declarations[declaration];
    for (NodeIds* values : {&owner.initial, &owner.next}) {
      if (values->empty() || graph[(*values)[plane]].op != Op::quantize) continue;
      (*values)[plane] = graph.quantize(graph[(*values)[plane]].operands[0], storage.format);
    }
  }
}

void add_range_states(Circuit& circuit) {
  const auto& data = Access::data(circuit);
  for (std::size_t k = 0; k < data->range_checks.size(); ++k) {
    const Field flag = Access::field(data, {}, {data->range_checks[k].flag});
    const State state = circuit.state(
        range_state(k), data->range_checks[k].is_sensor ? Operand(0.0) : Operand(flag));
    state.set_next(state + flag);
  }
}

/// Declares the range probes, and returns their sum. A range state shows a sensor's frame a step
/// late, and so would miss a run's last one.
Field add_range_probes(Circuit& circuit) {
  const auto& data = Access::data(circuit);
  Field sum = detail::as_field(0.0, data);
  for (std::size_t k = 0; k < data->range_checks.size(); ++k) {
    const Field next = Access::field(
        data, {}, data->declarations[data->declaration_named.at(range_state(k))].next);
    circuit.probe(range_probe(k), next);
    sum = sum + next;
  }
  return sum;
}

/// Makes the states of the declarations from `first` to `end` keep their values unless `sum` is 0.
void freeze(CircuitData& circuit, const Field& sum, std::size_t first, std::size_t end) {
  const NodeId is_finite =
      circuit.graph.convert(detail::planes_of(equal(sum, 0.0))[0], ir::Type::boolean);
  for (Declaration& state : std::span(circuit.declarations).subspan(first, end - first)) {
    for (std::size_t k = 0; k < state.next.size(); ++k)
      state.next[k] = circuit.graph.scalar(Op::select, {is_finite, state.next[k], state.planes[k]});
  }
}

void make_non_finite_persist(CircuitData& circuit) {
  ir::Graph& graph = circuit.graph;
  // A state that only takes over another's value holds nothing that the other did not.
  const auto is_delay = [&](NodeId next) {
    return graph[next].op == Op::input && circuit.owner_of(next).info.role == FieldRole::state;
  };
  NodeIds computed;
  for_each_changing_plane(circuit, [&](NodeId /*plane*/, NodeId next) {
    if (!is_delay(next)) computed.push_back(next);
  });
  const std::unordered_set<NodeId> persisting = carried_into(graph, computed);
  for_each_changing_plane(circuit, [&](NodeId plane, NodeId& next) {
    if (is_delay(next) || persisting.contains(plane)) return;
    // For a finite plane the product is -0, and adding that changes nothing, not even a zero's
    // sign.
    next = graph.scalar(
        Op::fma, {graph.scalar(Op::abs, {plane}), graph.constant(-0.0, ir::field_element), next});
  });
}

/// The zeros of planes with one shape are added first, so that one reduction serves them all.
Field sum_of_zeros(Circuit& circuit) {
  const auto& data = Access::data(circuit);
  ir::Graph& graph = data->graph;
  std::map<Shape, NodeId> zeros;
  for (const Declaration& state : data->declarations) {
    if (state.info.role != FieldRole::state) continue;
    for (NodeId plane : state.planes) {
      const NodeId zero = graph.scalar(Op::multiply, {plane, graph.constant(0, ir::field_element)});
      const auto [known, is_new] = zeros.try_emplace(graph[plane].shape, zero);
      if (!is_new) known->second = graph.scalar(Op::add, {known->second, zero});
    }
  }
  NodeId total = graph.constant(0, ir::field_element);
  for (const auto& [shape, zero] : zeros)
    total = graph.scalar(Op::add, {total, shape.empty() ? zero : graph.reduce(zero, 0, Op::add)});
  return Access::field(data, {}, {total});
}

}  // namespace

std::string range_state(std::size_t check) { return fmt::format("(range {})", check); }

std::string range_probe(std::size_t check) { return fmt::format("(next range {})", check); }

void add_finite_guard(Circuit& circuit, Guard guard) {
  CircuitData& data = *Access::data(circuit);
  detail::apply_rounding(data);
  check_saturation(data);
  const std::size_t first_range = data.declarations.size();
  add_range_states(circuit);
  const Field of_states = sum_of_zeros(circuit);
  // A range state must still record the frame that freezes the others.
  if (guard == Guard::freeze) freeze(data, of_states, first_range, data.declarations.size());
  const Field sum = of_states + add_range_probes(circuit);
  circuit.probe(guard_probe, sum);
  if (guard == Guard::persist) return make_non_finite_persist(data);

  freeze(data, sum, 0, first_range);
  const State counter = circuit.state(guard_counter, 0.0);
  counter.set_next(counter + (1.0 - equal(sum, 0.0)));
}

}  // namespace pinion
