// Operators that trade field axes for tensor axes, or join fields.
#include <algorithm>

#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

/// Cog before 4.3 numbered elements by point, layer and component, which is the reverse of their
/// order now. Two types agree on that permutation only if they have the same such digits.
Shape legacy_digits(const FieldType& type) {
  const std::int64_t layers = type.shape.size() == 3 ? type.shape[0] : 1;
  Shape digits{type.components(), layers, type.points() / layers};
  std::erase(digits, 1);
  return digits.size() > 1 ? digits : Shape{};
}

/// The fields of a list, and the type that all broadcast to.
std::pair<std::vector<Field>, FieldType> items_of(std::string_view operation,
                                                  const std::vector<Operand>& items) {
  if (items.empty()) reject("{}: needs at least one field", operation);
  std::vector<Field> fields = as_fields(operation, items);
  FieldType type = common_type(operation, fields);
  for (Field& field : fields) field = stretched(field, type.shape);
  return {std::move(fields), std::move(type)};
}

/// The items as the first axis of a tensor, in front of their own.
Field join_tensors(std::string_view operation, const std::vector<Operand>& items,
                   std::size_t own_axes) {
  const auto [fields, each] = items_of(operation, items);
  if (each.tensor.size() != own_axes) {
    reject("{}: each item must be {}, but got a {}", operation,
           own_axes == 0 ? "scalar" : "a vector", to_string(each));
  }
  const Shape digits{std::ssize(fields), each.components()};
  return tabulate(fields[0], each.shape, joined({digits[0]}, each.tensor),
                  [&, &fields = fields](const Cell& cell) {
                    return cell.among(cell.component / digits[1], digits[0], [&](std::int64_t k) {
                      return cell.part(fields[k], {{cell.component % digits[1]}});
                    });
                  });
}

/// What is left of a tensor at one position on its first axis.
Field first_axis_at(std::string_view operation, const Field& x, std::int64_t index) {
  const Shape& tensor = x.type().tensor;
  if (index < 0 || index >= tensor[0]) {
    reject("{}: a {} has no {} {}; use 0 to {}", operation, to_string(x.type()),
           tensor.size() == 1 ? "component" : "row", index, tensor[0] - 1);
  }
  const Shape rest(tensor.begin() + 1, tensor.end());
  return tabulate(x, x.shape(), rest, [&](const Cell& cell) {
    return cell.part(x, {{index * element_count(rest) + cell.component}});
  });
}

/// `value` where `index`, truncated, lies below `count`. Else NaN.
Field if_in_range(const Field& index, std::int64_t count, const Field& value) {
  return where((index > -1) * (index < static_cast<double>(count)), value, std::nan(""));
}

}  // namespace

Field reshape(const Field& x, const Shape& field_shape, const Shape& tensor_shape) {
  const FieldType type{field_shape, tensor_shape, is_complex(x) ? Element::complex : Element::real};
  check_type(type);
  const std::int64_t count = x.type().points() * x.type().components();
  if (type.points() * type.components() != count) {
    reject("reshape: a {} has {} numbers, but a {} has {}; the two must be equal",
           to_string(x.type()), count, to_string(type), type.points() * type.components());
  }
  if (legacy_digits(x.type()) != legacy_digits(type)) {
    const std::string& place = graph_of(x).current_debug_info().place;
    Access::data(x)->legacy_reshapes.push_back(
        fmt::format("{}{}Cog before 4.3 gave another answer for the reshape of a {} to a {}", place,
                    place.empty() ? "" : ": ", to_string(x.type()), to_string(type)));
  }
  return rearranged(x, type);
}

Field stack(const std::vector<Operand>& layers) {
  const auto [fields, each] = items_of("stack", layers);
  if (each.shape.size() == max_axes)
    reject("stack: needs fields of at most {} axes, but got a {}", max_axes - 1, to_string(each));
  return tabulate(fields[0], joined({std::ssize(fields)}, each.shape), each.tensor,
                  [&fields = fields](const Cell& cell) {
                    return cell.among(cell.point[0], std::ssize(fields), [&](std::int64_t k) {
                      return cell.at(fields[k], {cell.point.begin() + 1, cell.point.end()});
                    });
                  });
}

Field vector_field(const std::vector<Operand>& components) {
  return join_tensors("vector_field", components, 0);
}

Field matrix_field(const std::vector<Operand>& rows) {
  return join_tensors("matrix_field", rows, 1);
}

Field vector_element(const Field& x, std::int64_t index) {
  expect(x.type().tensor.size() == 1, "vector_element", "a vector field", x);
  return first_axis_at("vector_element", x, index);
}

Field matrix_row(const Field& x, std::int64_t index) {
  expect(x.type().tensor.size() == 2, "matrix_row", "a matrix field", x);
  return first_axis_at("matrix_row", x, index);
}

Field vector_elements(const Field& x, const Field& index) {
  expect(x.type().tensor.size() == 1, "vector_elements", "a vector field", x);
  expect_real("vector_elements", index);
  const Shape shape = common_type("vector_elements", {reduce_sum(x), reduce_sum(index)}).shape;
  return tabulate(x, shape, index.type().tensor, [&](const Cell& cell) {
    const Field which = cell.own(index);
    return if_in_range(which, x.type().components(),
                       cell.look_up_part(stretched(x, shape), floor(which)));
  });
}

Field select(const std::vector<Operand>& options, const Operand& index) {
  if (options.empty()) reject("select: needs at least one field");
  std::vector<Operand> all = options;
  all.push_back(index);
  const std::vector<Field> fields = as_fields("select", all);
  const Field& which = fields.back();
  expect(which.type().tensor.empty() && !is_complex(which), "select", "real scalars as the index",
         which);
  common_type("select", fields);
  Field chosen = fields[0];
  for (std::size_t k = 1; k < options.size(); ++k)
    chosen = where(which >= static_cast<double>(k), fields[k], chosen);
  return if_in_range(which, std::ssize(options), chosen);
}

Field replicate(const Field& x, const Shape& shape) {
  expect(x.type().tensor.empty() && x.shape().size() <= 2, "replicate", "scalars on at most 2 axes",
         x);
  const Field tensor = rearranged(x, {{}, x.shape(), x.type().element});
  return tabulate(x, shape, x.shape(), [&](const Cell& cell) { return cell.own(tensor); });
}

Field subfields(const Field& x, std::int64_t diameter) {
  expect(x.type().tensor.empty() && x.shape().size() == 2, "subfields", "scalars on 2 axes", x);
  if (diameter < 1 || diameter > std::ranges::min(x.shape())) {
    reject("subfields: a {} needs a diameter of 1 to {}, but got {}", to_string(x.type()),
           std::ranges::min(x.shape()), diameter);
  }
  const Shape places{x.shape()[0] - diameter + 1, x.shape()[1] - diameter + 1};
  const Field all = tabulate_array(x, joined(places, {diameter, diameter}), [&](const Cell& cell) {
    const Point& p = cell.point;
    return cell.at(x, {p[0] + p[2], p[1] + p[3]});
  });
  return rearranged(all, {{diameter, diameter}, {element_count(places)}, x.type().element});
}

void register_shapes(Registry& registry) {
  registry.begin_family("Shapes");
  registry.add("reshape", reshape, {"x", "field_shape", {"tensor_shape", Value::List{}}},
               "The same numbers as another type, taken one component after another: 12 scalars to "
               "`[3]` with the "
               "tensor `[4]` give `y[p][k] = x[3k + p]`. No data is copied.");
  registry.add("stack", stack, {"layers"}, "A list of fields as a new first axis.");
  registry.add("vector_field", vector_field, {"components"},
               "A vector field from a list of scalar fields or numbers.");
  registry.add("matrix_field", {"rows"},
               "A matrix field from a list of rows, each a vector field or a list of scalars.",
               [](const Registry::Call& call) {
                 std::vector<Operand> rows;
                 const auto given = call.get<Value::List>(0);
                 for (const Value& row : given)
                   rows.emplace_back(to_tensor(row, call.context().circuit));
                 return matrix_field(rows);
               });
  registry.add("vector_element", vector_element, {Parameter::tensor("x"), "index"},
               "One component of a vector field, counted from 0.");
  registry.add("matrix_row", matrix_row, {Parameter::tensor("x"), "index"},
               "One row of a matrix field, as a vector field.");
  registry.add(
      "vector_elements", vector_elements, {Parameter::tensor("x"), Parameter::tensor("index")},
      "`y[p][j] = x[p][index[p][j]]`, with the index truncated; NaN if it is out of range.");
  registry.add(
      "select", select, {"options", "index"},
      "The field of a list that a scalar field picks, truncated; NaN if it is out of range.");
  registry.add("replicate", replicate, {"x", "shape"},
               "A field in which each point has all of a 1-D or 2-D scalar field as its tensor.");
  registry.add(
      "subfields", subfields, {"x", "diameter"},
      "Every square block of a 2-D scalar field, one in each component, in row-major order.");
}

}  // namespace pinion
