#include <array>
#include <pinion/circuit.hpp>

#include "core/circuit/building.hpp"

namespace pinion {

FieldType detail::with_members(FieldType type, std::int64_t members) {
  type.shape.insert(type.shape.begin(), members);
  if (type.element == Element::color) type.element = Element::real;
  return type;
}

namespace {

using detail::Access;
using detail::CircuitData;
using detail::Declaration;

void check_name(const CircuitData& circuit, const std::string& name, FieldRole role) {
  if (name.empty()) reject("a {} needs a name", to_string(role));
  const auto known = circuit.declaration_named.find(name);
  if (known == circuit.declaration_named.end()) return;
  reject("'{}' is already a {}; choose another name", name,
         to_string(circuit.declarations[known->second].info.role));
}

Declaration& declare(CircuitData& circuit, FieldInfo info) {
  if (!info.name.empty()) circuit.declaration_named.emplace(info.name, circuit.declarations.size());
  return circuit.declarations.emplace_back(Declaration{.info = std::move(info)});
}

/// Declares a field whose planes are new input slots.
Field declare_input(const std::shared_ptr<CircuitData>& circuit, const FieldInfo& info) {
  Declaration& declaration = declare(*circuit, info);
  const auto variability =
      info.role == FieldRole::param ? ir::Variability::on_request : ir::Variability::each_step;
  for (std::size_t plane = 0; plane < plane_count(info.type); ++plane) {
    declaration.planes.push_back(circuit->graph.input(circuit->slots.size(), ir::field_element,
                                                      plane_shape(info.type), variability));
    circuit->slots.push_back({circuit->declarations.size() - 1, plane});
  }
  Field field = Access::field(circuit, info.type, declaration.planes);
  detail::name_planes(field, info.name);
  return field;
}

Field declare_with_initial(const std::shared_ptr<CircuitData>& circuit, const std::string& name,
                           FieldRole role, const Operand& operand) {
  const Field initial = detail::as_field(operand, circuit);
  for (ir::NodeId id : ir::needed_by(circuit->graph, detail::planes_of(initial))) {
    if (circuit->graph[id].op != ir::Op::input) continue;
    const FieldInfo& used = circuit->owner_of(id).info;
    if (used.role == FieldRole::sensor) {
      reject("the initial value of {} cannot use the sensor '{}', which has no data before reset",
             name.empty() ? "an actuator" : "'" + name + "'", used.name);
    }
  }
  Field field = declare_input(circuit, {name, role, initial.type()});
  circuit->declarations.back().initial = detail::planes_of(initial);
  // A later value need not be of the first one's kind.
  return detail::with_dtype(field, {std::min(detail::dtype_of(initial).kind,
                                             initial.shape().empty() ? detail::Dtype::unspecified
                                                                     : detail::Dtype::real)});
}

/// `value` as a field of this type can hold it.
Field converted(const Field& value, const FieldType& type, const std::string& subject,
                std::string_view purpose) {
  if (!detail::broadcasts_to(value.type(), type)) {
    reject("{} is a {}, so its {} must be one too, or broadcast to it; got a {}", subject,
           to_string(type), purpose, to_string(value.type()));
  }
  return detail::broadcast(value, type);
}

}  // namespace

std::string to_string(FieldRole role) {
  constexpr std::array names{"param", "state", "sensor", "probe"};
  return names.at(static_cast<std::size_t>(role));
}

void detail::name_planes(const Field& field, const std::string& name) {
  const ir::NodeIds& planes = planes_of(field);
  for (std::size_t k = 0; k < planes.size(); ++k) {
    graph_of(field).name(planes[k], planes.size() == 1 ? name : fmt::format("{}{}", name, k));
  }
}

ir::NodeIds detail::needed_over_time(const CircuitData& circuit, ir::NodeIds roots) {
  std::set<const Declaration*> reached;
  while (true) {
    const std::size_t known = roots.size();
    ir::NodeIds needed = ir::needed_by(circuit.graph, roots);
    for (ir::NodeId id : needed) {
      if (circuit.graph[id].op != ir::Op::input) continue;
      const Declaration& owner = circuit.owner_of(id);
      if (!reached.insert(&owner).second) continue;
      roots.insert(roots.end(), owner.initial.begin(), owner.initial.end());
      roots.insert(roots.end(), owner.next.begin(), owner.next.end());
    }
    if (roots.size() == known) return needed;
  }
}

void detail::rewrite_values(CircuitData& circuit, const ir::Rule& rule) {
  std::vector<ir::NodeId*> values;
  const auto add = [&](Declaration& field) {
    for (ir::NodeIds* nodes :
         {field.info.role == FieldRole::probe ? &field.planes : &field.next, &field.initial}) {
      for (ir::NodeId& id : *nodes) values.push_back(&id);
    }
  };
  std::ranges::for_each(circuit.declarations, add);
  for (auto& label : circuit.labels) add(label.second);
  for (RangeCheck& check : circuit.range_checks) values.push_back(&check.flag);
  ir::NodeIds roots;
  roots.reserve(values.size());
  for (const ir::NodeId* id : values) roots.push_back(*id);
  roots = rewrite_into(circuit.graph, circuit.graph, roots, rule);
  for (std::size_t k = 0; k < roots.size(); ++k) *values[k] = roots[k];
}

std::size_t detail::declare_delay(const Field& field, const Operand& initial) {
  const auto& circuit = Access::data(field);
  const Field first =
      converted(as_field(initial, circuit), field.type(), "an actuator's field", "initial value");
  declare_with_initial(circuit, "", FieldRole::state, first);
  circuit->declarations.back().next = planes_of(field);
  return circuit->declarations.size() - 1;
}

void State::set_next(const Operand& value) const {
  CircuitData& circuit = *Access::data(*this);
  const Field next = detail::as_field(value, Access::data(*this));
  Declaration& declaration = circuit.declarations[circuit.declaration_named.at(name_)];
  if (!declaration.next.empty()) {
    reject("'{}' already has a next value; combine the two into one expression", name_);
  }
  const Field whole = converted(next, type(), "'" + name_ + "'", "next value");
  detail::name_planes(whole, name_ + "_next");
  declaration.next = detail::planes_of(whole);
}

Circuit::Circuit() : data_(std::make_shared<CircuitData>()) {}

Field Circuit::param(const std::string& name, const Array& value) {
  check_name(*data_, name, FieldRole::param);
  const FieldType type{{}, value.shape(), value.is_complex() ? Element::complex : Element::real};
  check_type(type);
  Field field = declare_input(data_, {name, FieldRole::param, type});
  data_->declarations.back().param_value = value;
  return field;
}

State Circuit::state(const std::string& name, const Operand& initial) {
  check_name(*data_, name, FieldRole::state);
  return {declare_with_initial(data_, name, FieldRole::state, initial), name};
}

Field Circuit::sensor(const std::string& name, const Operand& initial) {
  check_name(*data_, name, FieldRole::sensor);
  return declare_with_initial(data_, name, FieldRole::sensor, initial);
}

void Circuit::probe(const std::string& name, const Operand& value) {
  const Field field = detail::as_field(value, data_);
  const auto known = data_->declaration_named.find(name);
  if (known != data_->declaration_named.end() &&
      data_->declarations[known->second].planes == detail::planes_of(field)) {
    return;  // Readable already.
  }
  check_name(*data_, name, FieldRole::probe);
  declare(*data_, {name, FieldRole::probe, field.type()}).planes = detail::planes_of(field);
  detail::name_planes(field, name);
}

void Circuit::require(const Field& condition, const std::string& message) {
  const Field checked = detail::as_field(condition, data_);
  if (checked.type() != FieldType{}) {
    reject("a condition must be a 0-D scalar, but got a {}; reduce it, as with field_reduce_min",
           to_string(checked.type()));
  }
  const ir::NodeId node = detail::planes_of(checked)[0];
  if (data_->graph[node].varies()) {
    reject("a condition may use params and constants, but no state, sensor, time or noise");
  }
  for (ir::NodeId id : ir::needed_by(data_->graph, {node})) {
    if (data_->graph[id].op != ir::Op::call) continue;
    if (const ir::Call* users = data_->graph.call_of(id).find_users())
      reject("a condition cannot use the user operator '{}'", users->name);
  }
  data_->requirements.push_back({node, message});
}

void detail::set_initial(Circuit& circuit, const std::string& name,
                         const std::function<Field(const FieldType&)>& make) {
  std::vector<std::string> choices;
  for (Declaration& declaration : Access::data(circuit)->declarations) {
    if (declaration.initial.empty() || declaration.info.name.empty()) continue;
    const FieldInfo& info = declaration.info;
    choices.push_back(info.name);
    if (info.name != name) continue;
    declaration.initial = planes_of(broadcast(make(info.type), info.type));
    return;
  }
  reject("there is no state called '{}'{}", name, suggestion(name, choices));
}

void Circuit::set_initial(const std::string& name, const Array& value) {
  detail::set_initial(*this, name, [&](const FieldType& type) {
    expect_array("'" + name + "'", type, value);
    return field(value, static_cast<int>(type.tensor.size()));
  });
}

void Circuit::set_precision(Precision precision) { data_->precision = precision; }

void Circuit::set_place(std::string place) {
  data_->graph.current_debug_info().place = std::move(place);
}

void Circuit::expect_recordings(std::map<std::string, std::int64_t> intervals) {
  data_->recorded = std::move(intervals);
}

Field Circuit::find(const std::string& name) const {
  const auto known = data_->declaration_named.find(name);
  if (known == data_->declaration_named.end()) detail::reject_unknown_field(name, fields());
  const Declaration& declaration = data_->declarations[known->second];
  return Access::field(data_, declaration.info.type, declaration.planes);
}

Circuit detail::copy_of(const Circuit& circuit) {
  Circuit copy;
  *Access::data(copy) = *Access::data(circuit);
  return copy;
}

void detail::reject_unknown_field(const std::string& name, const std::vector<FieldInfo>& fields) {
  std::vector<std::string> names;
  for (const FieldInfo& field : fields) {
    if (!field.name.empty()) names.push_back(field.name);
  }
  reject("there is no state, param, sensor or probe called '{}'{}", name, suggestion(name, names));
}

std::vector<FieldInfo> Circuit::fields() const {
  std::vector<FieldInfo> infos;
  for (const Declaration& declaration : data_->declarations) {
    if (!declaration.info.name.empty()) infos.push_back(declaration.info);
  }
  return infos;
}

}  // namespace pinion
