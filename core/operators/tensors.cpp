// Products of the tensors at each point.
#include <algorithm>

#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

/// For a 0-D matrix (m, k). A packed B lies in memory as a matrix of k rows.
Field with_library_product(const Field& direct, const Field& a, const Field& b) {
  const auto [m, k] = std::pair(a.type().tensor[0], a.type().tensor[1]);
  const std::int64_t shortest = std::min({m, k, b.type().points() * b.type().components() / k});
  if (!a.shape().empty() || is_complex(direct) || shortest <= max_unrolled_components)
    return direct;
  const Field product = call({"transform", ir::MatrixProduct{}, {direct.type()}}, {a, b})[0];
  return either(direct, product, {ir::Method::library_product, static_cast<double>(shortest)});
}

}  // namespace

Field dot(const Field& a, const Field& b) {
  if (a.type().tensor != b.type().tensor)
    reject("dot: needs equal tensor shapes, but got a {} and a {}", to_string(a.type()),
           to_string(b.type()));
  common_type("dot", {a, b});
  return reduce_sum(a * b);
}

Field cross_dot(const Field& w, const Field& x) {
  expect(!w.type().tensor.empty(), "cross_dot", "vectors or matrices as the weights", w);
  expect(x.type().tensor.empty() && x.shape() == w.type().tensor, "cross_dot",
         fmt::format("a {}, in the shape of the weights' tensor",
                     to_string(FieldType{w.type().tensor})),
         x);
  return dot(w, replicate(x, {}));
}

Field reverse_cross_dot(const Field& w, const Field& y) {
  expect(!w.type().tensor.empty(), "reverse_cross_dot", "vectors or matrices as the weights", w);
  expect(y.type().tensor.empty() && y.shape() == w.shape(), "reverse_cross_dot",
         fmt::format("a {}, in the shape of the weights' field", to_string(FieldType{w.shape()})),
         y);
  const Field sums = field_reduce_sum(w * y);
  return rearranged(sums, {w.type().tensor, {}, sums.type().element});
}

Field transform(const Field& a, const Field& b) {
  expect(a.type().tensor.size() == 2, "transform", "a matrix field first", a);
  const auto [m, k] = std::pair(a.type().tensor[0], a.type().tensor[1]);
  expect(
      !b.type().tensor.empty() && b.type().tensor[0] == k, "transform",
      fmt::format("vectors of {0}, or matrices of {0} rows, after a {1}", k, to_string(a.type())),
      b);
  const Shape shape = common_type("transform", {reduce_sum(a), reduce_sum(b)}).shape;
  const std::int64_t n = b.type().components() / k;
  const Shape tensor = b.type().tensor.size() == 1 ? Shape{m} : Shape{m, n};
  const auto entry = [&, m = m, k = k](const Cell& cell, const Point& place) {
    return cell.sum({k}, [&](const Cell& inner, const Point& j) {
      return inner.part(a, {{place[0], j[0]}, {m, k}}) * inner.part(b, {{j[0], place[1]}, {k, n}});
    });
  };
  if (!shape.empty() || n == 1 || !is_packed({{}, tensor})) {
    const Formula formula = [&, m = m](const Cell& cell) {
      return entry(cell, split(cell.component, {m, n}));
    };
    return with_library_product(tabulate(a, shape, tensor, formula), a, b);
  }
  // As a grid, a single large matrix is computed along its rows.
  const Field grid =
      tabulate_array(a, tensor, [&](const Cell& cell) { return entry(cell, cell.point); });
  return with_library_product(rearranged(grid, {{}, tensor, grid.type().element}), a, b);
}

Field transpose_matrices(const Field& x) {
  const Shape& tensor = x.type().tensor;
  expect(tensor.size() == 2, "transpose_matrices", "a matrix field", x);
  return tabulate(x, x.shape(), {tensor[1], tensor[0]}, [&](const Cell& cell) {
    const Point place = split(cell.component, {tensor[1], tensor[0]});
    return cell.part(x, {{place[1], place[0]}, tensor});
  });
}

Field transpose_vectors(const Field& x) {
  expect(x.type().tensor.size() == 1, "transpose_vectors", "a vector field", x);
  return retyped(
      x, {x.shape(), {1, x.type().components()}, is_complex(x) ? Element::complex : Element::real});
}

Field outer_product(const Field& a, const Field& b) {
  for (const Field& x : {a, b})
    expect(x.type().tensor.empty(), "outer_product", "scalar fields", x);
  const Shape shape = joined(a.shape(), b.shape());
  if (shape.size() > max_axes)
    reject("outer_product: the result would have the shape {}, but a field has at most {} axes",
           to_string(shape), max_axes);
  return tabulate(a, shape, {}, [&](const Cell& cell) {
    const auto middle = cell.point.begin() + std::ssize(a.shape());
    return cell.at(a, {cell.point.begin(), middle}) * cell.at(b, {middle, cell.point.end()});
  });
}

void register_tensors(Registry& registry) {
  const auto tensor = Parameter::tensor;
  registry.begin_family("Tensor algebra");
  registry.add("dot", dot, {tensor("a"), tensor("b")},
               "`Σ a·b` over the components at each point. Nothing is conjugated.");
  registry.add(
      "cross_dot", cross_dot, {"w", "x"},
      "A dense layer: `y[p] = Σ w[p][j]·x[j]`, for a scalar field in the shape of w's tensor.");
  registry.add("reverse_cross_dot", reverse_cross_dot, {"w", "y"},
               "Its adjoint: `x[j] = Σ w[p][j]·y[p]`.");
  registry.add("transform", transform, {tensor("a"), tensor("b")},
               "`a @ b` at each point, for a matrix and a matrix or vector. Either may be 0-D.");
  registry.add("transpose_matrices", transpose_matrices, {tensor("x")},
               "Transposes the matrix at each point.");
  registry.add("transpose_vectors", transpose_vectors, {tensor("x")},
               "Each vector as a matrix of one row.");
  registry.add("outer_product", outer_product, {"a", "b"},
               "`np.multiply.outer` of two scalar fields.");
}

}  // namespace pinion
