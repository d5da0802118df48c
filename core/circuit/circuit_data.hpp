// The private data of `Circuit` and `Field`, for the operators and the compiler.
#pragma once

#include <map>
#include <pinion/border.hpp>
#include <pinion/host.hpp>
#include <set>
#include <string>
#include <vector>

#include "core/ir/rewrite.hpp"

namespace pinion::detail {

/// A param, state, sensor or probe. One without a name was added by Pinion, and is hidden.
struct Declaration {
  FieldInfo info;
  /// A probe's values, or the input nodes of a param, state or sensor.
  ir::NodeIds planes{};
  ir::NodeIds initial{};
  /// A state's value after a step. It is empty if the field keeps its value.
  ir::NodeIds next{};
  Array param_value{};
  /// Whether requests replace a sensor's value between steps, so that nothing is hoisted from it.
  bool is_rewritten = false;
};

/// A 0-D node that must not be zero.
struct Requirement {
  ir::NodeId condition;
  std::string message;
};

/// How one plane of a state, a sensor or a constant field is stored.
struct PlaneStorage {
  NumberFormat format{};
  /// Whether `apply_rounding` is to round the plane at random.
  bool is_stochastic = false;
  /// Given if the user has named a full width, which must then be the run's precision.
  std::optional<Precision> precision{};
};

/// A narrow field that is no state, and so cannot keep an infinity for the finite guard to find.
struct RangeCheck {
  std::string name;
  bool is_sensor;
  NumberFormat format;
  /// A 0-D node that is 0, or NaN if the field overflows or saturates.
  ir::NodeId flag;
};

/// What an input slot of the graph stands for.
struct Slot {
  std::size_t declaration;
  std::size_t plane;
  PlaneStorage storage{};
};

struct ConnectedSensor {
  std::size_t declaration;
  Sensor source;
};

struct ConnectedActuator {
  std::size_t declaration;
  /// The declaration that the actuator is given at each time: its own field, or for a pipelined
  /// actuator a hidden state that lags that field by a step.
  std::size_t delivered;
  /// The actuator, without its `initial`, which the hidden state holds.
  Actuator sink;
};

/// The user's functions in a circuit.
struct HostCode {
  std::vector<ConnectedSensor> sensors;
  std::vector<ConnectedActuator> actuators;
  /// One CPU kernel for each application of a CPU operator.
  std::vector<CpuOperator> kernels;
};

/// A faster way to a frame operator's result with each `factor` consecutive components summed.
struct MergedSum {
  std::int64_t factor;
  ir::Method method;
  ir::NodeIds planes;
};

/// What a circuit that `make_ensemble` has made knows of its members.
struct EnsembleInfo {
  std::int64_t members;
  /// The params and sensors that have no axis of members.
  std::set<std::string> shared{};
};

/// Returns a type with an axis of members in front. A colour field becomes a vector field.
FieldType with_members(FieldType type, std::int64_t members);

struct CircuitData {
  ir::Graph graph;
  std::optional<Precision> precision;
  std::vector<Declaration> declarations;
  std::map<std::string, std::size_t> declaration_named;
  std::vector<Slot> slots;
  /// The planes of constant fields that have a format, until `apply_rounding` has rounded them.
  std::map<ir::NodeId, PlaneStorage> stored_constants;
  /// One for each plane of such a field, or of forcing data, that has been rounded.
  std::vector<RangeCheck> range_checks;
  std::vector<Requirement> requirements;
  /// A model's other named fields, which become probes when the optimizer is off.
  std::map<std::string, Declaration> labels;
  HostCode host;
  /// The key is the planes of the frame operator's own result.
  std::map<ir::NodeIds, MergedSum> merged_sums;
  /// One message for each reshape to which Cog before 4.3 gave another answer.
  std::vector<std::string> legacy_reshapes;
  std::optional<EnsembleInfo> ensemble;
  /// What has been declared. `Circuit::metadata` adds the axes that follow from it.
  Metadata metadata;
  /// What a launch warns about.
  std::vector<std::string> warnings;
  /// How many loops have been begun, each of which takes the next number.
  std::uint32_t loops = 0;
  /// Where a model file first uses its own OpenCL C, if it does.
  std::optional<std::string> model_kernel;
  /// The model's own files, and the files of its arrays with any part that was named. A run must
  /// not replace them by mistake.
  std::vector<std::string> model_files;
  std::vector<std::string> array_files;
  /// The text of the first of the model's files, for the outputs to record.
  std::string model_text;
  /// The fields that a run will record, with the steps between the samples of each, if that is
  /// known before the circuit is compiled.
  std::optional<std::map<std::string, std::int64_t>> recorded;
  /// The steps between two reads of a run's stop condition, if that is known before the circuit is
  /// compiled.
  std::optional<std::int64_t> stop_interval;
  /// The time that reading and evaluating a model file took.
  double model_seconds = 0;

  /// Returns the param, state or sensor that an input node is a plane of.
  const Declaration& owner_of(ir::NodeId input) const {
    return declarations[slots[graph[input].as<ir::Input>().slot].declaration];
  }
};

/// The friend through which Pinion's own code reaches the private members of public classes.
struct Access {
  static const std::shared_ptr<CircuitData>& data(const Circuit& c) { return c.data_; }
  static const std::shared_ptr<CircuitData>& data(const Field& x) { return x.circuit_; }
  static const ir::NodeIds& planes(const Field& x) { return x.planes_; }
  static const auto& value(const Operand& x) { return x.value_; }
  static Border at_face(Border::Kind kind, const Operand& a, const Operand& b, const Operand& c) {
    return Border(Border::Rule{{kind, c}, a, b});
  }
  static bool is_integer(const Operand& x) { return x.is_integer_; }
  static Dtype dtype(const Field& x) { return x.dtype_; }
  static Field with_dtype(Field x, Dtype dtype) {
    x.dtype_ = dtype;
    return x;
  }
  static const auto& definition(const CpuOperator& x) { return x.definition_; }

  static Field field(std::shared_ptr<CircuitData> circuit, FieldType type, ir::NodeIds planes) {
    Field made;
    made.circuit_ = std::move(circuit);
    made.type_ = std::move(type);
    made.planes_ = std::move(planes);
    return made;
  }
};

/// Returns a circuit that can be changed without changing this one.
Circuit copy_of(const Circuit& circuit);

[[noreturn]] void reject_unknown_field(const std::string& name,
                                       const std::vector<FieldInfo>& fields);

/// Gives a state the initial value that `make` returns for its type.
void set_initial(Circuit& circuit, const std::string& name,
                 const std::function<Field(const FieldType&)>& make);

/// Declares a hidden state that follows a field by one step, and returns its number.
std::size_t declare_delay(const Field& field, const Operand& initial);

/// Returns the nodes on which `roots` depend at any time, through the initial and next values of
/// states too.
ir::NodeIds needed_over_time(const CircuitData& circuit, ir::NodeIds roots);

/// Copies the values of all fields through a rule, within the circuit's own graph.
void rewrite_values(CircuitData& circuit, const ir::Rule& rule);

/// Names the field's nodes, for generated code and reports.
void name_planes(const Field& field, const std::string& name);

}  // namespace pinion::detail
