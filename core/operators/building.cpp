#include "core/operators/building.hpp"

#include <algorithm>

namespace pinion::detail {
namespace {

using ir::Edge;
using ir::Index;
using ir::NodeId;
using ir::Op;

Edge edge_of(Border::Kind kind) {
  switch (kind) {
    case Border::clamp: return Edge::clamp;
    case Border::cyclic: return Edge::cyclic;
    case Border::reflect: return Edge::reflect;
    default: return Edge::any;
  }
}

/// `inside`, except where `index` falls past one end and that end has a fixed value.
NodeId with_outside(const Field& x, const FieldType& type, std::size_t plane, NodeId inside,
                    Op side, const Index& index, const Border::End& end) {
  if (edge_of(end.kind) != Edge::any) return inside;
  const Field outside = as_field(end.value, Access::data(x));
  if (!broadcasts_to(outside.type(), {{}, type.tensor})) {
    reject("the value outside a {} must be a number or a 0-D field, but got a {}",
           to_string(x.type()), to_string(outside.type()));
  }
  ir::Graph& graph = graph_of(x);
  const Shape shape = graph[inside].shape;
  const NodeId is_outside = graph.position(side, index, shape);
  if (graph[is_outside].op == Op::constant && graph[is_outside].value == 0) return inside;
  return graph.scalar(Op::select, {is_outside, broadcast_plane(outside, type, plane), inside});
}

}  // namespace

Field make_field(const Field& sibling, const FieldType& type,
                 const std::function<NodeId(std::size_t)>& make) {
  check_type(type);
  ir::NodeIds planes;
  while (planes.size() < plane_count(type)) planes.push_back(make(planes.size()));
  return Access::field(Access::data(sibling), type, std::move(planes));
}

Field as_field(const Operand& operand, const std::shared_ptr<CircuitData>& circuit) {
  if (const auto* number = std::get_if<double>(&Access::value(operand))) {
    return Access::field(circuit, {}, {circuit->graph.constant(*number)});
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

Field broadcast(const Field& x, const FieldType& type) {
  if (x.type() == type) return x;
  const FieldType real{type.shape, type.tensor};
  if (type.element == Element::color) return color_field(broadcast(x, real));
  if (type.element == Element::complex)
    return complex(broadcast(real_part(x), real), broadcast(imaginary_part(x), real));
  return make_field(x, type, [&](std::size_t plane) {
    return graph_of(x).spread(broadcast_plane(x, type, plane), plane_shape(type));
  });
}

Field pointwise(std::string_view operation, Op op, const std::vector<Operand>& operands) {
  const std::vector<Field> fields = as_fields(operation, operands);
  for (const Field& field : fields) expect_real(operation, field);
  const FieldType type = common_type(operation, fields);
  return make_field(fields[0], type, [&](std::size_t plane) {
    ir::NodeIds inputs;
    for (const Field& field : fields) inputs.push_back(broadcast_plane(field, type, plane));
    return graph_of(fields[0]).scalar(op, std::move(inputs));
  });
}

NodeId read_plane(const Field& x, const Shape& tensor, std::size_t plane, ir::Indices indices,
                  const Shape& reader, const Border& border) {
  const FieldType type{reader, tensor};
  const Shape shape = plane_shape(type);
  const std::size_t rank = indices.size();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [low, high] = border.on_axis(axis, rank);
    indices[axis].low = edge_of(low.kind);
    indices[axis].high = edge_of(high.kind);
    if (is_packed(type)) indices[axis].scales = joined({0}, indices[axis].scales);
  }
  ir::Indices all = indices;
  if (is_packed(x.type())) all.insert(all.begin(), Index::along(0, shape.size(), shape[0]));

  NodeId value = graph_of(x).load(planes_of(x)[planes_of(x).size() == 1 ? 0 : plane], all, shape);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [low, high] = border.on_axis(axis, rank);
    value = with_outside(x, type, plane, value, Op::before, indices[axis], low);
    value = with_outside(x, type, plane, value, Op::beyond, indices[axis], high);
  }
  return value;
}

Field gather(const Field& x, const ir::Indices& indices, const Shape& shape, const Border& border) {
  if (is_complex(x)) {
    return complex(gather(real_part(x), indices, shape, border),
                   gather(imaginary_part(x), indices, shape, border));
  }
  return make_field(x, {shape, x.type().tensor}, [&](std::size_t plane) {
    return read_plane(x, x.type().tensor, plane, indices, shape, border);
  });
}

Field retyped(const Field& x, const FieldType& type) {
  return Access::field(Access::data(x), type, planes_of(x));
}

std::vector<Field> call(ir::Call what, const std::vector<Field>& inputs) {
  ir::NodeIds operands;
  for (const Field& input : inputs) {
    what.inputs.push_back(input.type());
    std::ranges::copy(planes_of(input), std::back_inserter(operands));
  }
  std::ranges::for_each(what.outputs, check_type);
  const auto shared = std::make_shared<const ir::Call>(std::move(what));
  const ir::NodeIds planes = graph_of(inputs[0]).call(shared, operands);
  std::vector<Field> outputs;
  auto next = planes.begin();
  for (const FieldType& type : shared->outputs)
    outputs.push_back(make_field(inputs[0], type, [&](std::size_t) { return *next++; }));
  return outputs;
}

void expect_real(std::string_view operation, const Field& x) {
  if (!is_complex(x)) return;
  reject("{}: needs real numbers, but got a {}; take its real_part, imaginary_part or magnitude",
         operation, to_string(x.type()));
}

void expect_axes(std::string_view operation, const Field& x) {
  if (x.shape().empty()) {
    reject("{}: needs a field with 1 to 3 axes, but got a {}", operation, to_string(x.type()));
  }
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
