#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

/// `y[p] = x[p + step]` along one axis.
Field neighbour(const Field& x, std::size_t axis, std::int64_t step, const Border& border) {
  Shape offsets(x.shape().size());
  offsets[axis] = -step;
  return shift(x, offsets, border);
}

/// `x`, with zeros wherever a step along one of some axes would leave the field.
Field without_rim(const Field& x, std::int64_t step, std::size_t first_axis,
                  std::size_t last_axis) {
  return tabulate(x, x.shape(), x.type().tensor, [&](const Cell& cell) {
    Field value = cell.own(x);
    for (std::size_t axis = first_axis; axis <= last_axis; ++axis) {
      value = step > 0 ? where(cell.reaches(cell.point[axis] + 1, x.shape()[axis]), 0.0, value)
                       : where(cell.reaches(cell.point[axis], 1), value, 0.0);
    }
    return value;
  });
}

Field without_rim(const Field& x, std::int64_t step) {
  return without_rim(x, step, 0, x.shape().size() - 1);
}

/// `x[p + high] - x[p + low]` along each axis.
Field differences(std::string_view operation, const Field& x, std::int64_t high, std::int64_t low,
                  const Border& border) {
  expect(!x.shape().empty() && x.type().tensor.empty(), operation, "scalars on at least one axis",
         x);
  expect_same_size(operation, x, border);
  std::vector<Operand> components;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis)
    components.emplace_back(neighbour(x, axis, high, border) - neighbour(x, axis, low, border));
  return vector_field(components);
}

}  // namespace

Border dirichlet(const Operand& value) {
  return Access::at_face(Border::dirichlet, 1.0, 0.0, value);
}
Border neumann(const Operand& slope) { return Access::at_face(Border::neumann, 0.0, 1.0, slope); }

Border robin(const Operand& a, const Operand& b, const Operand& c) {
  const auto* of_value = std::get_if<double>(&Access::value(a));
  const auto* of_slope = std::get_if<double>(&Access::value(b));
  if (of_value != nullptr && of_slope != nullptr && *of_value + 2 * *of_slope == 0)
    reject("robin: a = {} and b = {} leave the value outside open, since a + 2b is 0", *of_value,
           *of_slope);
  return Access::at_face(Border::robin, a, b, c);
}

Field laplacian(const Field& x, const Border& border) {
  expect_axes("laplacian", x);
  expect_same_size("laplacian", x, border);
  std::optional<Field> around;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    for (std::int64_t step : {-1, 1}) {
      const Field next = neighbour(x, axis, step, border);
      around = around ? *around + next : next;
    }
  }
  return *around - static_cast<double>(2 * x.shape().size()) * x;
}

Field forward_gradient(const Field& x, const std::optional<Border>& border) {
  const Field gradient = differences("forward_gradient", x, 1, 0, border.value_or(Border::zero));
  return border ? gradient : without_rim(gradient, 1);
}

Field backward_gradient(const Field& x, const std::optional<Border>& border) {
  const Field gradient = differences("backward_gradient", x, 0, -1, border.value_or(Border::zero));
  return border ? gradient : without_rim(gradient, -1);
}

Field central_gradient(const Field& x, const std::optional<Border>& border) {
  return differences("central_gradient", x, 1, -1, border.value_or(Border::clamp)) / 2;
}

Field backward_divergence(const Field& w, const std::optional<Border>& border) {
  const std::size_t rank = w.shape().size();
  expect(rank > 0 && w.type().tensor == Shape{std::ssize(w.shape())}, "backward_divergence",
         "at least one axis, and vectors with an entry for each", w);
  const Border rule = border.value_or(Border::zero);
  expect_same_size("backward_divergence", w, rule);
  std::optional<Field> total;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    // A reflecting end is a wall, through which nothing flows.
    const auto [low, high] = rule.on_axis(axis, rank);
    Field flow = vector_element(border ? w : without_rim(w, 1), static_cast<std::int64_t>(axis));
    if (high.kind == Border::reflect) flow = without_rim(flow, 1, axis, axis);
    const Field difference =
        flow - neighbour(flow, axis, -1, low.kind == Border::reflect ? Border::zero : rule);
    total = total ? *total + difference : difference;
  }
  return *total;
}

void register_differential(Registry& registry) {
  const std::vector<Parameter> parameters{"x", {"border", Value{}}};
  registry.begin_family("Borders");
  registry.add("dirichlet", {"value"}, "The border with this value at the face.",
               [](const Registry::Call& call) { return dirichlet(call.number_or_grid(0)); });
  registry.add("neumann", {"slope"}, "The border with this outward slope at the face.",
               [](const Registry::Call& call) { return neumann(call.number_or_grid(0)); });
  registry.add("robin", {"a", "b", "c"}, "The border with a·u + b·∂u/∂n = c at the face.",
               [](const Registry::Call& call) {
                 return robin(call.number_or_grid(0), call.number_or_grid(1),
                              call.number_or_grid(2));
               });
  registry.begin_family("Differential");
  registry.add("laplacian", laplacian, {"x", {"border", std::string("zero")}},
               "On d axes, the sum of the 2d neighbours along them, minus 2d·x.");
  registry.add("forward_gradient", forward_gradient, parameters,
               "The vector of `x[i + 1] - x[i]` along each axis. Without a border, all of it is 0 "
               "at the last point of any axis.");
  registry.add("backward_gradient", backward_gradient, parameters,
               "The vector of `x[i] - x[i - 1]`. Without a border, all of it is 0 at the first "
               "point of any axis.");
  registry.add("central_gradient", central_gradient, parameters,
               "The vector of `(x[i + 1] - x[i - 1]) / 2`. Without a border, it clamps.");
  registry.add("backward_divergence", backward_divergence, parameters,
               "`Σ x[i] - x[i - 1]`, each component along its own axis. Without a border, it is "
               "minus the adjoint of `forward_gradient`. With \"reflect\", no flux crosses the "
               "edge, so applying it to `forward_gradient` gives `laplacian`.");
}

}  // namespace pinion
