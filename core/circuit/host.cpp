#include <pinion/host.hpp>
#include <utility>

#include "core/circuit/building.hpp"

namespace pinion {
namespace {

using detail::CircuitData;

void check_encoding(const std::string& name, const FieldType& type, Encoding encoding) {
  if (type.element == Element::complex && is_bytes(encoding))
    reject("'{}': a {} cannot be encoded as bytes; use f32 or f64", name, to_string(type));
}

std::size_t find_declaration(const CircuitData& circuit, const std::string& name,
                             std::optional<FieldRole> role) {
  std::vector<std::string> choices;
  for (const auto& [known, number] : circuit.declaration_named) {
    const FieldRole its_role = circuit.declarations[number].info.role;
    if (its_role == role.value_or(its_role)) {
      if (known == name) return number;
      choices.push_back(known);
    } else if (known == name) {
      reject("'{}' is a {}, not a {}", name, to_string(its_role), to_string(*role));
    }
  }
  reject("there is no {} called '{}'{}", role ? to_string(*role) : "state, param, sensor or probe",
         name, suggestion(name, choices));
}

void check(const std::string& name, const FieldType& type, const Sensor& source) {
  constexpr unsigned max_buffers = 1024;
  if (!source.read) reject("the sensor '{}' needs a function to read with", name);
  if (!(source.frames_per_second == 0 || source.frames_per_second >= 1e-6)) {
    reject("the sensor '{}' needs a positive frames_per_second, or 0 for no cap, but got {}", name,
           source.frames_per_second);
  }
  if (source.buffers < 1 || source.buffers > max_buffers)
    reject("the sensor '{}' needs 1 to {} buffers, but got {}", name, max_buffers, source.buffers);
  check_encoding(name, type, source.encoding);
}

void check(const std::string& name, const FieldType& type, const Actuator& sink) {
  if (!sink.write) reject("the actuator '{}' needs a function to write with", name);
  check_encoding(name, type, sink.encoding);
}

}  // namespace

CpuOperator::CpuOperator(std::string name, std::vector<FieldType> outputs, Function function,
                         Encoding encoding) {
  if (name.empty()) reject("a CPU operator needs a name");
  if (!function) reject("the CPU operator '{}' needs a function", name);
  if (outputs.empty()) reject("the CPU operator '{}' needs at least one output", name);
  for (const FieldType& type : outputs) {
    check_type(type);
    check_encoding(name, type, encoding);
  }
  definition_ = std::make_shared<const Definition>(
      Definition{std::move(name), std::move(outputs), std::move(function), encoding});
}

std::vector<Field> CpuOperator::apply(const std::vector<Field>& inputs) const {
  const auto& [name, outputs, function, encoding] = *definition_;
  const std::vector<Field> fields = detail::as_fields(name, {inputs.begin(), inputs.end()});
  for (const Field& input : fields) check_encoding(name, input.type(), encoding);
  std::vector<CpuOperator>& kernels = detail::Access::data(fields[0])->host.kernels;
  const ir::HostFunction application{static_cast<std::uint32_t>(kernels.size()), encoding};
  kernels.push_back(*this);
  return detail::call({name, application, outputs}, fields);
}

Field CpuOperator::apply_for_one(const std::vector<Field>& inputs) const {
  if (definition_->outputs.size() > 1) {
    reject("the CPU operator '{}' has {} outputs; get them with apply", definition_->name,
           definition_->outputs.size());
  }
  return apply(inputs)[0];
}

Field Circuit::sensor(const std::string& name, const Operand& initial, Sensor source) {
  check(name, detail::as_field(initial, data_).type(), source);
  Field field = sensor(name, initial);
  connect(name, std::move(source));
  return field;
}

void Circuit::actuator(const std::string& name, const Operand& value, Actuator sink) {
  check(name, detail::as_field(value, data_).type(), sink);
  probe(name, value);
  connect(name, std::move(sink));
}

void Circuit::connect(const std::string& sensor, Sensor source) {
  const std::size_t number = find_declaration(*data_, sensor, FieldRole::sensor);
  check(sensor, data_->declarations[number].info.type, source);
  if (std::ranges::count(data_->host.sensors, number, &detail::ConnectedSensor::declaration) > 0)
    reject("the sensor '{}' already has a source", sensor);
  data_->host.sensors.push_back({number, std::move(source)});
}

void Circuit::connect(const std::string& field, Actuator sink) {
  const std::size_t number = find_declaration(*data_, field, std::nullopt);
  const detail::Declaration& declaration = data_->declarations[number];
  const Field value = detail::Access::field(data_, declaration.info.type, declaration.planes);
  check(field, value.type(), sink);
  // A field owns its circuit, so the circuit must not keep one.
  const Operand initial = std::exchange(sink.initial, 0.0);
  const std::size_t delivered = sink.pipelined ? detail::declare_delay(value, initial) : number;
  data_->host.actuators.push_back({number, delivered, std::move(sink)});
}

}  // namespace pinion
