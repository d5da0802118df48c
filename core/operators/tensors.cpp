#include "core/operators/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using ir::NodeId;

Field vector_field(const std::vector<Operand>& components) {
  if (components.empty()) reject("vector_field: needs at least one component");
  const std::vector<Field> fields = detail::as_fields("vector_field", components);
  const FieldType each = detail::common_type("vector_field", fields);
  if (!each.tensor.empty()) {
    reject("vector_field: each component must be scalar, but got a {}", to_string(each));
  }
  const FieldType type{each.shape, {std::ssize(fields)}};
  const Shape shape = plane_shape(type);
  ir::Graph& graph = detail::graph_of(fields[0]);
  return detail::make_field(fields[0], type, [&](std::size_t plane) {
    if (!is_packed(type)) return graph.spread(detail::planes_of(fields[plane])[0], shape);
    NodeId packed = detail::broadcast_plane(fields[0], type, 0);
    for (std::size_t k = 1; k < fields.size(); ++k) {
      const auto earlier = ir::Index::along(0, shape.size(), static_cast<std::int64_t>(k));
      packed = graph.scalar(ir::Op::select, {graph.position(ir::Op::beyond, earlier, shape),
                                             detail::broadcast_plane(fields[k], type, 0), packed});
    }
    return packed;
  });
}

Field vector_element(const Field& x, std::int64_t index) {
  if (x.type().tensor.size() != 1) {
    reject("vector_element: needs a vector field, but got a {}", to_string(x.type()));
  }
  const std::int64_t count = x.type().components();
  if (index < 0 || index >= count) {
    reject("vector_element: a {} has no component {}; use 0 to {}", to_string(x.type()), index,
           count - 1);
  }
  return detail::make_field(x, {x.shape()}, [&](std::size_t) {
    if (!is_packed(x.type())) return detail::planes_of(x)[index];
    ir::Indices indices = ir::identity_indices(x.shape());
    indices.insert(indices.begin(), ir::Index::fixed(index, x.shape().size(), count));
    return detail::graph_of(x).load(detail::planes_of(x)[0], indices, x.shape());
  });
}

void register_tensors(Registry& registry) {
  registry.begin_family("Tensors");
  registry.add("vector_field", vector_field, {"components"},
               "A vector field from a list of scalar fields or numbers.");
  registry.add("vector_element", vector_element, {"x", "index"},
               "One component of a vector field, counted from 0.");
}

}  // namespace pinion
