#include "core/circuit/building.hpp"

#include <algorithm>
#include <cmath>

#include "core/interpreter/evaluate.hpp"
#include "core/ir/rewrite.hpp"
#include "core/ir/surrogate.hpp"

namespace pinion::detail {
namespace {

using ir::Edge;
using ir::NodeId;
using ir::Op;

/// One plane of a real `x`, broadcast to `type`. A node without axes stays so.
NodeId broadcast_plane(const Field& x, const FieldType& type, std::size_t plane) {
  const NodeId source = planes_of(x)[planes_of(x).size() == 1 ? 0 : plane];
  ir::Graph& graph = graph_of(x);
  const Shape shape = plane_shape(type);
  if (graph[source].is_uniform()) return source;
  if (!is_packed(x.type()) || graph[source].shape == shape) return graph.broadcast(source, shape);
  ir::Indices indices = ir::stretching(x.shape(), shape);
  indices.insert(indices.begin(), ir::Index::along(0, shape.size(), shape[0]));
  return graph.load(source, indices, shape);
}

/// Returns the dtype of a scalar operation's result.
Dtype dtype_after(Op op, const std::vector<Field>& operands) {
  if (info_of(op).signature == ir::Signature::comparison) return booleans;
  Dtype common = dtype_of(operands.back());
  for (std::size_t k = op == Op::select ? 1 : 0; k < operands.size(); ++k)
    common = promoted(common, dtype_of(operands[k]));
  switch (op) {
    case Op::multiply:
    case Op::max:
    case Op::min:
    case Op::fmax:
    case Op::fmin:
    case Op::select:
    case Op::abs:
    case Op::floor:
    case Op::ceil:
    case Op::round: return common;
    case Op::add:
    case Op::subtract:
    case Op::negate:
    case Op::modulo: return promoted(common, {Dtype::integer});
    default: return reals;
  }
}

/// Returns the elements that the interpreter computes for a node, or infinity if it cannot tell.
double work_for(const ir::Graph& graph, NodeId id) {
  const auto own =
      static_cast<double>(graph[id].op == Op::convert ? 0 : element_count(graph[id].shape));
  if (graph[id].op != Op::call) return own;
  const ir::Loop* loop = graph.loop_of(id);
  if (graph.call_of(id).is_users() || (loop != nullptr && !loop->count)) return INFINITY;
  if (loop == nullptr) return own;
  // Each node of each iteration also has an overhead.
  double body = 0;
  for (NodeId part : needed_by(loop->body->graph, loop->body->roots))
    body += 16 + work_for(loop->body->graph, part);
  return body * static_cast<double>(*loop->count);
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

Dtype promoted(Dtype a, Dtype b) {
  if (a.kind < b.kind) std::swap(a, b);
  if (a.kind == b.kind)
    a.is_fixed = a.kind == Dtype::boolean ? a.is_fixed && b.is_fixed : a.is_fixed || b.is_fixed;
  return a;
}

Field make_field(const Field& sibling, const FieldType& type,
                 const std::function<NodeId(std::size_t)>& make) {
  ir::NodeIds planes;
  while (planes.size() < plane_count(type)) planes.push_back(make(planes.size()));
  return Access::field(Access::data(sibling), type, std::move(planes));
}

ir::NodeIds all_planes(const std::vector<Field>& fields) {
  ir::NodeIds planes;
  for (const Field& field : fields) std::ranges::copy(planes_of(field), std::back_inserter(planes));
  return planes;
}

std::vector<Field> with_planes(const std::vector<Field>& like, const ir::NodeIds& planes) {
  std::vector<Field> fields;
  auto next = planes.begin();
  for (const Field& field : like)
    fields.push_back(
        typed_like(field, make_field(field, field.type(), [&](std::size_t) { return *next++; })));
  return fields;
}

FieldType arithmetic_type(const Field& x) {
  return {x.shape(), x.type().tensor, is_complex(x) ? Element::complex : Element::real};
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
    return with_dtype(Access::field(circuit, {}, {graph.constant(*number, ir::field_element)}),
                      {Access::is_integer(operand) ? Dtype::integer : Dtype::real});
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
  double work = 0;
  for (NodeId id : needed_by(graph, planes_of(x))) work += work_for(graph, id);
  if (work > static_cast<double>(max_elements)) return std::nullopt;
  std::vector<Array> planes;
  for (const interpreter::Values& values : interpreter::evaluate(graph, planes_of(x), {}))
    planes.emplace_back(plane_shape(x.type()), *values);
  return join_planes(std::move(planes), x.type());
}

std::optional<Shape> common_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Shape common = a;
  for (std::size_t axis = a.size() - b.size(); const std::int64_t length : b) {
    if (length != 1 && a[axis] != 1 && length != a[axis]) return std::nullopt;
    common[axis] = std::max(a[axis], length);
    ++axis;
  }
  return common;
}

bool broadcasts_to(const FieldType& from, const FieldType& to) {
  return common_shape(from.shape, to.shape) == to.shape &&
         (from.tensor.empty() || from.tensor == to.tensor) &&
         (from.element != Element::complex || to.element == Element::complex);
}

FieldType common_type(std::string_view operation, const std::vector<Field>& fields) {
  FieldType common;
  for (const Field& field : fields) {
    const FieldType earlier = common;
    const std::optional<Shape> shape = common_shape(common.shape, field.shape());
    if (shape) common.shape = *shape;
    if (common.tensor.empty()) common.tensor = field.type().tensor;
    if (is_complex(field)) common.element = Element::complex;
    if (broadcasts_to(field.type(), common)) continue;
    reject("{}: cannot combine a {} with a {}; {}", operation, to_string(earlier),
           to_string(field.type()),
           !shape ? "counted from the last axis, their lengths must be equal, or one must be 1"
                  : "the tensor shapes must be equal, or one must be scalar");
  }
  // Only stretching can pass a limit. The terms inside an operator may have further axes.
  if (std::ranges::none_of(fields, [&](const Field& x) { return x.shape() == common.shape; }))
    check_type(common);
  return common;
}

Field broadcast(const Field& x, const FieldType& type) {
  if (x.type() == type) return x;
  const FieldType real{type.shape, type.tensor};
  if (type.element == Element::color) return color_field(broadcast(x, real));
  if (type.element == Element::complex)
    return complex(broadcast(real_part(x), real), broadcast(imaginary_part(x), real));
  return typed_like(x, make_field(x, type, [&](std::size_t plane) {
                      return graph_of(x).broadcast(broadcast_plane(x, type, plane),
                                                   plane_shape(type));
                    }));
}

Field stretched(const Field& x, const Shape& shape) {
  if (x.shape().empty() || x.shape() == shape) return x;
  return broadcast(x, {shape, x.type().tensor, is_complex(x) ? Element::complex : Element::real});
}

Field pointwise(std::string_view operation, Op op, const std::vector<Operand>& operands) {
  const std::vector<Field> fields = as_fields(operation, operands);
  for (const Field& field : fields) expect_real(operation, field);
  const FieldType type = common_type(operation, fields);
  const Field result = make_field(fields[0], type, [&](std::size_t plane) {
    ir::NodeIds inputs;
    for (const Field& field : fields) inputs.push_back(broadcast_plane(field, type, plane));
    // A field is real, so it is converted to be a condition, and a comparison gives 1 or 0.
    ir::Graph& graph = graph_of(fields[0]);
    if (op == Op::select) inputs[0] = graph.convert(inputs[0], ir::Type::boolean);
    return graph.convert(graph.scalar(op, std::move(inputs)), ir::field_element);
  });
  return with_dtype(result, dtype_after(op, fields));
}

Field weighted(const Field& weight, const Field& x) {
  const Field is_zero =
      is_complex(weight) ? (real_part(weight) == 0) * (imaginary_part(weight) == 0) : weight == 0;
  // The product comes last, so that it can still fuse with a sum.
  Field product = weight * where(is_zero, 0.0, x);
  const bool is_fixed = std::ranges::all_of(planes_of(weight), [&](NodeId id) {
    return graph_of(weight)[id].variability == ir::Variability::never;
  });
  if (is_fixed) return product;
  // A weight of 0 still has a derivative.
  const Field plain = weight * x;
  return typed_like(product, make_field(product, product.type(), [&](std::size_t plane) {
                      return ir::with_surrogate(graph_of(x), planes_of(product)[plane],
                                                planes_of(plain)[plane]);
                    }));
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
    case Border::mirror: return Edge::mirror;
    default: return is_at_face(end) ? Edge::reflect : Edge::any;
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

Field beyond_face(const Field& x, const Border& border, std::size_t axis, bool is_low,
                  const Field& inside, const Operand& distance,
                  const std::function<Field(const Field&)>& along_face) {
  FieldType face{x.shape(), x.type().tensor, is_complex(x) ? Element::complex : Element::real};
  face.shape.erase(face.shape.begin() + static_cast<std::ptrdiff_t>(axis));
  const auto argument = [&](const Operand& operand) {
    Field given = as_field(operand, Access::data(x));
    if (given.shape().size() == x.shape().size() && given.shape()[axis] == 1) {
      std::vector<Subscript> without_axis(axis, Range{});
      without_axis.emplace_back(0);
      given = subscript(given, without_axis);
    }
    if (!broadcasts_to(given.type(), face)) {
      reject("at the ends of axis {} of a {}, a border takes a number or a {}, but got a {}", axis,
             to_string(x.type()), to_string(face), to_string(given.type()));
    }
    return along_face(stretched(given, face.shape));
  };
  const auto [low, high] = border.on_axis(axis, x.shape().size());
  const Border::End& end = is_low ? low : high;
  const auto* number = std::get_if<double>(&Access::value(end.value));
  if (end.kind != Border::robin && number != nullptr && *number == 0)
    return end.kind == Border::dirichlet ? -inside : inside;
  if (end.kind == Border::dirichlet) return 2 * argument(end.value) - inside;
  if (end.kind == Border::neumann) return inside + distance * argument(end.value);
  const auto [a, b] = border.robin_factors(axis, x.shape().size(), is_low);
  const Field half = argument(a) / 2;
  const Field slope = argument(b) / distance;
  return inside * ((slope - half) / (slope + half)) + argument(end.value) / (slope + half);
}

bool has_plain_ends(const Border& border, std::size_t rank) {
  const auto is_plain = [](const Border::End& end) {
    const auto* value = std::get_if<double>(&Access::value(end.value));
    return value != nullptr && *value == 0 && !is_at_face(end);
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
  expect(!x.shape().empty(), operation, "a field with at least one axis", x);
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
    const auto resizes = [](Border::Kind kind) {
      return kind == Border::valid || kind == Border::full;
    };
    if (resizes(low.kind) || resizes(high.kind)) {
      reject(
          "{}: the borders 'valid' and 'full' are only for filters; use zero, clamp, cyclic, "
          "reflect or a value",
          operation);
    }
  }
}

}  // namespace pinion::detail
