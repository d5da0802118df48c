#include "core/circuit/rounding.hpp"

#include <utility>

#include "core/ir/surrogate.hpp"
#include "core/support/messages.hpp"

namespace pinion::detail {
namespace {

using ir::NodeId;
using ir::Op;

/// The top bytes of the Philox keys, which no random field of a model has.
constexpr std::uint64_t state_noise = std::uint64_t{8} << 56;
constexpr std::uint64_t constant_noise = std::uint64_t{9} << 56;

NodeId draw(ir::Graph& graph, const Shape& shape, std::uint64_t key, ir::Variability variability) {
  return graph.add(
      {.op = Op::random, .shape = shape, .payload = ir::Random{key}, .variability = variability});
}

/// Returns the noise for plane k of a state, which is `a - k b` modulo 1 for two draws a and b. Any
/// two planes are then independent, and a draw for each would cost more than most steps do.
NodeId noise_for(ir::Graph& graph, const Shape& shape, std::uint64_t state, std::size_t plane) {
  const auto number = [&](double value) { return graph.constant(value, ir::field_element); };
  NodeId noise = draw(graph, shape, state_noise | 2 * state, ir::Variability::each_step);
  for (std::size_t k = 0; k < plane; ++k) {
    const NodeId lower = graph.scalar(
        Op::subtract,
        {noise, draw(graph, shape, state_noise | (2 * state + 1), ir::Variability::each_step)});
    noise = graph.scalar(Op::select, {graph.scalar(Op::less, {lower, number(0)}),
                                      graph.scalar(Op::add, {lower, number(1)}), lower});
  }
  return noise;
}

/// Returns a distance of 0.6 to 1.2 times the gap between the two values of a format that enclose
/// `x`. So far from one of them, the other is the nearest.
NodeId about_one_gap(ir::Graph& graph, NodeId x, const NumberFormat& format) {
  const auto number = [&](double value) { return graph.constant(value, ir::field_element); };
  if (format.saturates()) return number(1 / format.scale);
  const bool is_f16 = format.kind == NumberFormat::f16;
  const NodeId size =
      graph.scalar(Op::abs, {graph.scalar(Op::subtract, {x, number(format.offset)})});
  return graph.scalar(
      Op::fmax, {graph.scalar(Op::multiply, {size, number(is_f16 ? 0.6 * 0x1p-10 : 0.6 * 0x1p-7)}),
                 number((is_f16 ? 0x1p-24 : 0x1p-133) / format.scale)});
}

/// Chooses between the two values of a format that enclose `x`, so that the mean is `x`.
NodeId round_at_random(ir::Graph& graph, NodeId x, const NumberFormat& format, NodeId noise) {
  const NodeId nearest = graph.quantize(x, format);
  const NodeId error = graph.scalar(Op::subtract, {x, nearest});
  const NodeId toward_x = graph.scalar(Op::copysign, {about_one_gap(graph, x, format), error});
  const NodeId other = graph.quantize(graph.scalar(Op::add, {nearest, toward_x}), format);
  const NodeId gap = graph.scalar(Op::abs, {graph.scalar(Op::subtract, {other, nearest})});
  const NodeId distance = graph.scalar(Op::abs, {error});
  const NodeId takes_other =
      graph.scalar(Op::less, {graph.scalar(Op::multiply, {noise, gap}), distance});
  NodeId chosen = graph.scalar(Op::select, {takes_other, other, nearest});
  // A value that saturates reaches the last rounding as it is, which is where the guard looks.
  if (format.saturates())
    chosen = graph.scalar(Op::select, {graph.scalar(Op::less_equal, {distance, gap}), chosen, x});
  // The last rounding changes nothing, but says that a buffer can hold the result as a code.
  return graph.quantize(ir::with_surrogate(graph, chosen, x), format);
}

/// Whether a node's values are those of a format already, as in `previous <== u`.
bool has_format(const CircuitData& circuit, NodeId id, const NumberFormat& format) {
  const ir::Node& node = circuit.graph[id];
  const auto* input = std::get_if<ir::Input>(&node.payload);
  return format == (input != nullptr ? circuit.slots[input->slot].storage.format : node.format);
}

void round_constants(CircuitData& circuit) {
  const auto& constants = circuit.stored_constants;
  if (constants.empty()) return;
  std::vector<RangeCheck> checks;
  rewrite_values(
      circuit,
      [&](ir::Graph& graph, NodeId id, const ir::NodeIds& operands) -> std::optional<NodeId> {
        const auto found = constants.find(id);
        if (found == constants.end()) return std::nullopt;
        const PlaneStorage& storage = found->second;
        // The copy of `distinct_constant` has done its work, and would hide a table from the
        // optimizer.
        const NodeId exact =
            graph[id].op == Op::copy ? operands[0] : graph.copy(graph, graph[id], operands);
        if (!storage.format.rounds()) return exact;
        const NodeId flag = range_flag(graph, exact, storage.format);
        checks.push_back({graph.debug_info(id).name, false, storage.format, flag});
        if (!storage.is_stochastic) return graph.quantize(exact, storage.format);
        const std::uint64_t key = constant_noise | std::distance(constants.begin(), found);
        return round_at_random(graph, exact, storage.format,
                               draw(graph, graph[id].shape, key, ir::Variability::never));
      });
  std::ranges::move(checks, std::back_inserter(circuit.range_checks));
  circuit.stored_constants.clear();
}

}  // namespace

bool has_rounding(const CircuitData& circuit) {
  return std::ranges::any_of(circuit.slots,
                             [](const Slot& slot) { return slot.storage.format.rounds(); }) ||
         !circuit.stored_constants.empty();
}

void apply_rounding(CircuitData& circuit) {
  round_constants(circuit);
  ir::Graph& graph = circuit.graph;
  const ir::DebugInfo outer = graph.current_debug_info();
  for (auto& [declaration, plane, storage] : circuit.slots) {
    if (!storage.format.rounds()) continue;
    const bool is_stochastic = std::exchange(storage.is_stochastic, false);
    Declaration& owner = circuit.declarations[declaration];
    for (ir::NodeIds* values : {&owner.initial, &owner.next}) {
      if (values->empty() || has_format(circuit, (*values)[plane], storage.format)) continue;
      NodeId& value = (*values)[plane];
      const ir::DebugInfo of_value = graph.debug_info(value);
      graph.current_debug_info() = {.place = of_value.place, .step = of_value.step};
      value = is_stochastic && values == &owner.next
                  ? round_at_random(graph, value, storage.format,
                                    noise_for(graph, graph[value].shape, declaration, plane))
                  : graph.quantize(value, storage.format);
      graph.name(value, of_value.name);
    }
  }
  graph.current_debug_info() = outer;
}

NodeId range_flag(ir::Graph& graph, NodeId values, NumberFormat format) {
  const NodeId zero = graph.constant(0, ir::field_element);
  format.is_checked = format.saturates();
  NodeId rounded = graph.quantize(values, format);
  // A floating-point format holds NaN as it is.
  if (!format.saturates())
    rounded =
        graph.scalar(Op::select, {graph.scalar(Op::equal, {rounded, rounded}), rounded, zero});
  const NodeId flags = graph.scalar(Op::multiply, {rounded, zero});
  return graph[flags].is_uniform() ? flags : graph.reduce(flags, 0, Op::add);
}

void check_formats(const CircuitData& circuit, Precision precision) {
  std::set<NumberFormat> formats;
  const auto check = [&](const PlaneStorage& storage, const std::string& name) {
    if (storage.precision.value_or(precision) != precision) {
      reject(
          "{} is to be stored as {}, but the run's precision is {}; a field has that format, or "
          "one of f16, bf16, u16 and u8",
          name, to_string(*storage.precision), to_string(precision));
    }
    if (storage.format.rounds() && formats.insert(storage.format).second)
      with_context("cannot store " + name, [&] { expect_stable(storage.format, precision); });
  };
  for (const Slot& slot : circuit.slots)
    check(slot.storage, "'" + circuit.declarations[slot.declaration].info.name + "'");
  for (const auto& constant : circuit.stored_constants) check(constant.second, "a constant field");
  for (NodeId id = 0; id < circuit.graph.size(); ++id) {
    if (circuit.graph[id].op == Op::quantize) check({circuit.graph[id].format}, "a field");
  }
}

}  // namespace pinion::detail
