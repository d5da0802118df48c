#include "core/circuit/building.hpp"

#include <algorithm>

#include "core/interpreter/evaluate.hpp"

namespace pinion::detail {
namespace {

using ir::Edge;
using ir::NodeId;
using ir::Op;

/// One plane of a real `x`, broadcast to `type`. A node without axes stays so.
NodeId broadcast_plane(const Field& x, const FieldType& type, std::size_t plane) {
  const NodeId source = planes_of(x)[planes_of(x).size() == 1 ? 0 : plane];
  ir::Graph& graph = graph_of(x);
  if (!is_packed(type) || graph[source].is_uniform()) return source;
  const Shape shape = plane_shape(type);
  ir::Indices indices = ir::identity_indices(shape);
  if (x.shape().empty()) indices.resize(1);
  if (x.type().tensor.empty()) indices.erase(indices.begin());
  return graph.load(source, indices, shape);
}

/// A node with the elements from `first` on, of the planes laid end to end.
NodeId stretch_of(const Field& x, std::int64_t first, const Shape& shape) {
  ir::Graph& graph = graph_of(x);
  const Shape each = plane_shape(x.type());
  const std::int64_t size = element_count(each);
  const std::int64_t count = element_count(shape);
  if (size == count && first % size == 0) return graph.reshape(planes_of(x)[first / size], shape);
  const auto read = [&](std::int64_t plane) {
    return graph.load(planes_of(x)[plane], ir::unravelled(each, shape, first), shape);
  };
  NodeId value = read(first / size);
  for (std::int64_t plane = first / size + 1; plane * size < first + count; ++plane) {
    const NodeId is_reached =
        graph.position(Op::beyond, ir::unravelled({plane}, shape, first, size)[0], shape);
    value = graph.scalar(Op::select, {is_reached, read(plane), value});
  }
  return value;
}

}  // namespace

Field make_field(const Field& sibling, const FieldType& type,
                 const std::function<NodeId(std::size_t)>& make) {
  ir::NodeIds planes;
  while (planes.size() < plane_count(type)) planes.push_back(make(planes.size()));
  return Access::field(Access::data(sibling), type, std::move(planes));
}

Field field_of(const std::shared_ptr<CircuitData>& circuit, NodeId node) {
  ir::Graph& graph = circuit->graph;
  return Access::field(circuit, {graph[node].shape}, {graph.convert(node, ir::field_element)});
}

Field retyped(const Field& x, const FieldType& type) {
  return Access::field(Access::data(x), type, planes_of(x));
}

Field on_parts(const Field& x, const std::function<Field(const Field&)>& function) {
  if (!is_complex(x)) return function(x);
  const Field real = function(real_part(x));
  return complex(real, function(imaginary_part(x)));
}

Field colored_like(const Field& x, const Field& result) {
  return x.type().element == Element::color && result.shape().size() == 2 ? color_field(result)
                                                                          : result;
}

Field as_field(const Operand& operand, const std::shared_ptr<CircuitData>& circuit) {
  ir::Graph& graph = circuit->graph;
  if (const auto* number = std::get_if<double>(&Access::value(operand)))
    return Access::field(circuit, {}, {graph.constant(*number, ir::field_element)});
  if (const auto* z = std::get_if<std::complex<double>>(&Access::value(operand))) {
    return Access::field(circuit, {.element = Element::complex},
                         {graph.constant(z->real(), ir::field_element),
                          graph.constant(z->imag(), ir::field_element)});
  }
  const auto& field = std::get<Field>(Access::value(operand));
  if (Access::data(field) != circuit) reject("fields of different circuits cannot be combined");
  return field;
}

std::vector<Field> as_fields(std::string_view operation, const std::vector<Operand>& operands) {
  for (const Operand& candidate : operands) {
    const auto* field = std::get_if<Field>(&Access::value(candidate));
    if (field == nullptr) continue;
    std::vector<Field> fields;
    fields.reserve(operands.size());
    for (const Operand& operand : operands)
      fields.push_back(as_field(operand, Access::data(*field)));
    return fields;
  }
  reject("{}: at least one operand must be a field", operation);
}

std::optional<Array> known_values(const Field& x, std::int64_t max_elements) {
  const ir::Graph& graph = graph_of(x);
  const auto is_fixed = [&](NodeId id) { return graph[id].variability == ir::Variability::never; };
  if (!std::ranges::all_of(planes_of(x), is_fixed)) return std::nullopt;
  for (NodeId id : needed_by(graph, planes_of(x))) {
    if (graph[id].op != Op::convert) max_elements -= element_count(graph[id].shape);
    if (max_elements < 0 || (graph[id].op == Op::call && graph.call_of(id).is_users()))
      return std::nullopt;
  }
  std::vector<Array> planes;
  for (const interpreter::Values& values : interpreter::evaluate(graph, planes_of(x), {}))
    planes.emplace_back(plane_shape(x.type()), *values);
  return join_planes(std::move(planes), x.type());
}

bool broadcasts_to(const FieldType& from, const FieldType& to) {
  return (from.shape.empty() || from.shape == to.shape) &&
         (from.tensor.empty() || from.tensor == to.tensor) &&
         (from.element != Element::complex || to.element == Element::complex);
}

FieldType common_type(std::string_view operation, const std::vector<Field>& fields) {
  FieldType common;
  for (const Field& field : fields) {
    const FieldType earlier = common;
    if (common.shape.empty()) common.shape = field.shape();
    if (common.tensor.empty()) common.tensor = field.type().tensor;
    if (is_complex(field)) common.element = Element::complex;
    if (broadcasts_to(field.type(), common)) continue;
    const bool grids_differ = !field.shape().empty() && field.shape() != common.shape;
    reject("{}: cannot combine a {} with a {}; {}", operation, to_string(earlier),
           to_string(field.type()),
           grids_differ ? "the field shapes must be equal, or one must be 0-D"
                        : "the tensor shapes must be equal, or one must be scalar");
  }
  return common;
}

Field broadcast(const Field& x, const FieldType& type) {
  if (x.type() == type) return x;
  const FieldType real{type.shape, type.tensor};
  if (type.element == Element::color) return color_field(broadcast(x, real));
  if (type.element == Element::complex)
    return complex(broadcast(real_part(x), real), broadcast(imaginary_part(x), real));
  return make_field(x, type, [&](std::size_t plane) {
    return graph_of(x).broadcast(broadcast_plane(x, type, plane), plane_shape(type));
  });
}

Field pointwise(std::string_view operation, Op op, const std::vector<Operand>& operands) {
  const std::vector<Field> fields = as_fields(operation, operands);
  for (const Field& field : fields) expect_real(operation, field);
  const FieldType type = common_type(operation, fields);
  return make_field(fields[0], type, [&](std::size_t plane) {
    ir::NodeIds inputs;
    for (const Field& field : fields) inputs.push_back(broadcast_plane(field, type, plane));
    // A field is real, so it is converted to be a condition, and a comparison gives 1 or 0.
    ir::Graph& graph = graph_of(fields[0]);
    if (op == Op::select) inputs[0] = graph.convert(inputs[0], ir::Type::boolean);
    return graph.convert(graph.scalar(op, std::move(inputs)), ir::field_element);
  });
}

Field weighted(const Field& weight, const Field& x) {
  const Field is_zero =
      is_complex(weight) ? (real_part(weight) == 0) * (imaginary_part(weight) == 0) : weight == 0;
  // The product comes last, so that it can still fuse with a sum.
  return weight * where(is_zero, 0.0, x);
}

Field rearranged(const Field& x, const FieldType& type) {
  const Shape shape = plane_shape(type);
  return make_field(x, type, [&](std::size_t plane) {
    return stretch_of(x, static_cast<std::int64_t>(plane) * element_count(shape), shape);
  });
}

Shape dense_shape(const FieldType& type) {
  const Shape each = plane_shape(type);
  const auto planes = static_cast<std::int64_t>(plane_count(type));
  const Shape whole = planes == 1 ? each : joined({planes}, each);
  return ir::is_dense(whole) ? whole : Shape{element_count(whole)};
}

Field densely(const Field& x) { return rearranged(x, {dense_shape(x.type())}); }

std::vector<Field> call(ir::Call what, const std::vector<Field>& inputs) {
  ir::NodeIds operands;
  for (const Field& input : inputs) {
    what.inputs.push_back(input.type());
    std::ranges::copy(planes_of(input), std::back_inserter(operands));
  }
  const auto shared = std::make_shared<const ir::Call>(std::move(what));
  const ir::NodeIds planes = graph_of(inputs[0]).call(shared, operands);
  std::vector<Field> outputs;
  auto next = planes.begin();
  for (const FieldType& type : shared->outputs)
    outputs.push_back(make_field(inputs[0], type, [&](std::size_t) { return *next++; }));
  return outputs;
}

Field either(const Field& plain, const Field& other, const ir::Choice& choice) {
  return make_field(plain, plain.type(), [&](std::size_t plane) {
    return graph_of(plain).add({.op = Op::choice,
                                .shape = plane_shape(plain.type()),
                                .operands = {planes_of(plain)[plane], planes_of(other)[plane]},
                                .payload = choice});
  });
}

Edge edge_of(const Border::End& end) {
  switch (end.kind) {
    case Border::clamp: return Edge::clamp;
    case Border::cyclic: return Edge::cyclic;
    case Border::reflect: return Edge::reflect;
    default: return Edge::any;
  }
}

Field value_outside(const Field& x, const Border::End& end) {
  Field outside = as_field(end.value, Access::data(x));
  if (!broadcasts_to(outside.type(), {{}, x.type().tensor, x.type().element})) {
    reject("the value outside a {} must be a number or a 0-D field, but got a {}",
           to_string(x.type()), to_string(outside.type()));
  }
  return outside;
}

bool has_plain_ends(const Border& border, std::size_t rank) {
  const auto is_plain = [](const Border::End& end) {
    const auto* value = std::get_if<double>(&Access::value(end.value));
    return value != nullptr && *value == 0;
  };
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [low, high] = border.on_axis(axis, rank);
    if (!is_plain(low) || !is_plain(high)) return false;
  }
  return true;
}

void expect(bool holds, std::string_view operation, std::string_view wanted, const Field& x) {
  if (!holds) reject("{}: needs {}, but got a {}", operation, wanted, to_string(x.type()));
}

void expect_real(std::string_view operation, const Field& x) {
  if (!is_complex(x)) return;
  reject("{}: needs real numbers, but got a {}; take its real_part, imaginary_part or magnitude",
         operation, to_string(x.type()));
}

void expect_axes(std::string_view operation, const Field& x) {
  expect(!x.shape().empty(), operation, "a field with 1 to 3 axes", x);
}

void expect_each_axis(std::string_view operation, const Field& x, std::string_view what,
                      const Shape& numbers) {
  if (numbers.size() == x.shape().size()) return;
  reject("{}: a {} needs {}, one for each axis, but got {}", operation, to_string(x.type()),
         counted(std::ssize(x.shape()), what), to_string(numbers));
}

void expect_same_size(std::string_view operation, const Field& x, const Border& border) {
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    const auto [low, high] = border.on_axis(axis, x.shape().size());
    if (std::max(low.kind, high.kind) >= Border::valid) {
      reject(
          "{}: the borders 'valid' and 'full' are only for filters; use zero, clamp, cyclic, "
          "reflect or a value",
          operation);
    }
  }
}

}  // namespace pinion::detail
