// The inside of `Circuit` and `Field`, for the operators and the compiler.
#pragma once

#include <map>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::detail {

struct Declaration {
  FieldInfo info;
  /// A probe's values, or the input nodes of a param, state or sensor.
  ir::NodeIds planes{};
  ir::NodeIds initial{};
  /// Empty if the field keeps its value.
  ir::NodeIds next{};
  Array param_value{};
};

/// A 0-D node that must not be zero.
struct Requirement {
  ir::NodeId condition;
  std::string message;
};

/// What an input slot of the graph stands for.
struct Slot {
  std::size_t declaration;
  std::size_t plane;
};

struct CircuitData {
  ir::Graph graph;
  Precision precision = Precision::f32;
  std::vector<Declaration> declarations;
  std::map<std::string, std::size_t> declaration_named;
  std::vector<Slot> slots;
  std::vector<Requirement> requirements;
  /// A model's other named fields, which become probes when the optimizer is off.
  std::map<std::string, Declaration> labels;
};

struct Access {
  static const std::shared_ptr<CircuitData>& data(const Circuit& c) { return c.data_; }
  static const std::shared_ptr<CircuitData>& data(const Field& x) { return x.circuit_; }
  static const ir::NodeIds& planes(const Field& x) { return x.planes_; }
  static const std::variant<double, Field>& value(const Operand& x) { return x.value_; }

  static Field field(std::shared_ptr<CircuitData> circuit, FieldType type, ir::NodeIds planes) {
    Field made;
    made.circuit_ = std::move(circuit);
    made.type_ = std::move(type);
    made.planes_ = std::move(planes);
    return made;
  }
};

/// Lends a name to the field's nodes, for generated code and reports.
void name_planes(const Field& field, const std::string& name);

}  // namespace pinion::detail
