#include "runner/clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/circuit/circuit_data.hpp"

namespace pinion::runner {
namespace {

using ir::NodeId;
using ir::Op;

/// Whether an input is a state to which each step adds the same amount.
bool is_counter(const detail::CircuitData& circuit, NodeId input) {
  const detail::Declaration& state = circuit.owner_of(input);
  if (state.next.size() != 1) return false;
  const ir::Node& next = circuit.graph[state.next[0]];
  if (next.op != Op::add || std::ranges::count(next.operands, input) != 1) return false;
  return !circuit.graph[next.operands[next.operands[0] == input ? 1 : 0]].varies();
}

/// Whether a node that varies is a linear function of the step number, if its operands are.
bool keeps_linear(const detail::CircuitData& circuit, NodeId id) {
  const ir::Node& node = circuit.graph[id];
  const auto is_fixed = [&](std::size_t k) { return !circuit.graph[node.operands[k]].varies(); };
  switch (node.op) {
    case Op::time: return node.as<ir::Time>().period == 0;
    case Op::input: return is_counter(circuit, id);
    case Op::convert: return is_real(node.type);
    case Op::add:
    case Op::subtract:
    case Op::negate:
    case Op::load: return true;
    case Op::multiply:
    case Op::fma: return is_fixed(0) || is_fixed(1);
    case Op::divide: return is_fixed(1);
    default: return false;
  }
}

bool is_linear_in_steps(const detail::CircuitData& circuit, const std::string& name) {
  const ir::NodeIds& planes = circuit.declarations[circuit.declaration_named.at(name)].planes;
  return std::ranges::all_of(ir::needed_by(circuit.graph, planes), [&](NodeId id) {
    return !circuit.graph[id].varies() || keeps_linear(circuit, id);
  });
}

}  // namespace

Clock::Clock(const Circuit& circuit, Precision precision)
    : metadata_(*detail::Access::data(circuit)->metadata.clock),
      is_steady_(is_linear_in_steps(*detail::Access::data(circuit), name())),
      // This allows for rounding the step's length and its multiple. In f64, the interval and its
      // multiple are rounded as much.
      relative_tolerance_(precision == Precision::f32
                              ? std::numeric_limits<float>::epsilon()
                              : 2 * std::numeric_limits<double>::epsilon()) {}

io::Moment Clock::moment_of(const Sample& sample) const {
  return {sample.time,
          metadata_.differs_by_member ? sample.value.to_vector() : std::vector{sample.value[0]}};
}

io::Moment Clock::read(const Simulation& simulation) const {
  Reply reply = simulation.submit({.reads = {name()}}).get();
  return moment_of({reply.time, std::move(reply.reads[0])});
}

double Clock::time_of(const io::Moment& moment) {
  const auto is_finite = [](double time) { return std::isfinite(time); };
  return std::ranges::all_of(moment.clock, is_finite) ? std::ranges::min(moment.clock) : NAN;
}

double Clock::intervals_reached(double now, double interval) const {
  const double whole = std::floor(now / interval);
  return has_reached(now, (whole + 1) * interval) ? whole + 1 : whole;
}

std::string Clock::describe_coarseness(double time) const {
  return fmt::format(
      R"(at {:g} the clock '{}' is only precise to about {:.1g}; let it count from the start of the run, or use precision "f64")",
      time, name(), tolerance(time));
}

}  // namespace pinion::runner
