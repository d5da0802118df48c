#include "optimizer/passes/lower.hpp"

#include <unordered_map>

#include "core/circuit/rounding.hpp"
#include "core/ir/loop.hpp"

namespace pinion::optimizer {
namespace {

using detail::Declaration;
using ir::NodeId;
using ir::NodeIds;
using ir::Op;

// The rings of a sensor hold at most `ring_elements` numbers, and enough rows for many time blocks.
constexpr std::int64_t ring_elements = 128 * max_ring_frame;
constexpr std::int64_t max_ring_rows = 4096;

class Lowering {
 public:
  Lowering(const detail::CircuitData& circuit, Precision precision)
      : circuit_(circuit),
        from_(circuit.graph),
        real_(ir::real_type(precision)),
        with_precision_(ir::with_precision(from_, precision)) {}

  Lowered run(bool probe_labels) {
    NodeIds wanted;
    for (const detail::Slot& slot : circuit_.slots) {
      const bool is_fed = std::ranges::count(circuit_.host.sensors, slot.declaration,
                                             &detail::ConnectedSensor::declaration) > 0;
      const Declaration& owner = circuit_.declarations[slot.declaration];
      const NodeId plane = owner.planes[slot.plane];
      const bool has_next = !owner.next.empty() && owner.next[slot.plane] != plane;
      changes_.push_back(has_next || is_fed || owner.is_rewritten);
      if (has_next) {
        result_.changing.push_back(static_cast<RegisterId>(result_.registers.size()));
        wanted.push_back(owner.next[slot.plane]);
      }
      result_.registers.push_back(
          {.shape = from_[plane].shape,
           .is_by_value = owner.info.role == FieldRole::param && from_[plane].is_uniform(),
           .format = slot.storage.format});
    }
    result_.next = {0, wanted.size()};

    for (const Declaration& declaration : circuit_.declarations) add_field(declaration, wanted);
    for (const auto& [name, label] : circuit_.labels) {
      if (probe_labels) add_field(label, wanted);
    }
    result_.whole.roots =
        rewrite_into(result_.whole.graph, from_, wanted, std::bind_front(&Lowering::in_step, this));
    // Any port that does not read ahead ties all of them to one time after another.
    if (circuit_.host.actuators.empty() &&
        std::ranges::all_of(circuit_.host.sensors,
                            std::bind_front(can_read_ahead, std::cref(circuit_))))
      add_rings();
    add_initial_values();
    return std::move(result_);
  }

 private:
  RegisterId slot_of(NodeId input) const { return from_[input].as<ir::Input>().slot; }

  void add_field(const Declaration& declaration, NodeIds& wanted) {
    NamedField& field = result_.fields.emplace_back(NamedField{declaration.info});
    RootSpan& span = result_.values.emplace_back(RootSpan{wanted.size()});
    for (NodeId plane : declaration.planes) {
      if (declaration.info.role == FieldRole::probe) {
        wanted.push_back(plane);
        ++span.count;
      } else {
        field.planes.push_back(slot_of(plane));
      }
    }
  }

  /// Copies a node for the step. A state that keeps its value changes no more often than a param.
  std::optional<NodeId> in_step(ir::Graph& into, NodeId id, const NodeIds& operands) const {
    const ir::Node& node = from_[id];
    if (node.op == Op::argument) ir::reject_escaped_argument();
    if (node.op != Op::input || changes_[slot_of(id)]) return with_precision_(into, id, operands);
    return into.input(slot_of(id), real_, node.shape, ir::Variability::on_request);
  }

  void add_rings() {
    std::int64_t rows = max_ring_rows;
    for (const detail::ConnectedSensor& sensor : circuit_.host.sensors) {
      const FieldType& type = circuit_.declarations[sensor.declaration].info.type;
      while (rows * element_count(type.array_shape()) > ring_elements) rows /= 2;
    }
    NodeIds next_values;
    for (const detail::ConnectedSensor& sensor : circuit_.host.sensors) {
      for (NodeId plane : circuit_.declarations[sensor.declaration].planes) {
        result_.rings[sensor.declaration].push_back(
            static_cast<RegisterId>(result_.registers.size()));
        result_.changing.push_back(slot_of(plane));
        const NodeId frame = add_ring(from_[plane].shape, rows);
        next_values.push_back(
            result_.whole.graph.quantize(frame, result_.registers[slot_of(plane)].format));
      }
    }
    NodeIds& roots = result_.whole.roots;
    roots.insert(roots.begin() + static_cast<std::ptrdiff_t>(result_.next.count),
                 next_values.begin(), next_values.end());
    result_.next.count += next_values.size();
    for (RootSpan& span : result_.values) span.first += next_values.size();
  }

  /// Adds a ring for a plane of this shape, and returns the plane's value at the next time.
  NodeId add_ring(const Shape& shape, std::int64_t rows) {
    ir::Graph& graph = result_.whole.graph;
    const Shape of_ring{rows, element_count(shape)};
    const NodeId ring =
        graph.input(result_.registers.size(), real_, of_ring, ir::Variability::on_request);
    result_.registers.push_back({of_ring});
    const NodeId row = graph.add(
        {Op::time, ir::Type::integer, {}, {}, ir::Time{rows, 1}, ir::Variability::each_step});
    const NodeId element =
        shape.empty()
            ? graph.constant(0, ir::Type::integer)
            : graph.position(Op::coordinate, ir::unravelled({of_ring[1]}, shape)[0], shape);
    return graph.lookup(ring, {row, element});
  }

  void add_initial_values() {
    NodeIds& roots = result_.whole.roots;
    result_.initial.first = roots.size();
    std::unordered_map<RegisterId, NodeId> initial_of;
    const auto at_reset = [&](ir::Graph& into, NodeId id,
                              const NodeIds& operands) -> std::optional<NodeId> {
      const ir::Node& node = from_[id];
      if (node.op == Op::input && initial_of.contains(slot_of(id))) return initial_of[slot_of(id)];
      if (node.op == Op::argument) ir::reject_escaped_argument();
      if (node.op == Op::time) return into.constant(0, node.type);
      if (node.op != Op::random) return with_precision_(into, id, operands);
      return into.add({Op::random, real_, node.shape, {}, node.payload, ir::Variability::never});
    };
    // An initial value can only name states that were declared before it.
    for (const Declaration& declaration : circuit_.declarations) {
      const NodeIds values =
          rewrite_into(result_.whole.graph, from_, declaration.initial, at_reset);
      for (std::size_t k = 0; k < values.size(); ++k) {
        const NodeId plane = declaration.planes[k];
        result_.whole.graph.name(values[k], from_.debug_info(plane).name);
        initial_of[slot_of(plane)] = values[k];
        result_.initialised.push_back(slot_of(plane));
        roots.push_back(values[k]);
      }
    }
    result_.initial.count = result_.initialised.size();
  }

  const detail::CircuitData& circuit_;
  const ir::Graph& from_;
  ir::Type real_;
  ir::Rule with_precision_;
  /// For each slot, whether a step can change it.
  std::vector<bool> changes_;
  Lowered result_;
};

}  // namespace

bool can_read_ahead(const detail::CircuitData& circuit, const detail::ConnectedSensor& sensor) {
  const FieldType& type = circuit.declarations[sensor.declaration].info.type;
  return sensor.source.reads_ahead && sensor.source.frames_per_second == 0 &&
         element_count(type.array_shape()) <= max_ring_frame;
}

Lowered lower(const detail::CircuitData& circuit, Precision precision, bool probe_labels) {
  check_formats(circuit, precision);
  if (!has_rounding(circuit)) return Lowering(circuit, precision).run(probe_labels);
  detail::CircuitData rounded = circuit;
  apply_rounding(rounded);
  return Lowering(rounded, precision).run(probe_labels);
}

}  // namespace pinion::optimizer
