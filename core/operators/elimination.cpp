// Square systems at each point, by Gauss-Jordan elimination with partial pivoting.
#include <cmath>

#include "core/circuit/surrogate.hpp"
#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"
#include "core/operators/scaling.hpp"

namespace pinion {

using namespace detail;

namespace {

std::int64_t order_of(std::string_view operation, const Field& a) {
  const Shape& tensor = a.type().tensor;
  expect(tensor.size() == 2 && tensor[0] == tensor[1], operation, "square matrices", a);
  return tensor[0];
}

Field entry(const Field& a, std::int64_t row, std::int64_t column) {
  return vector_element(matrix_row(a, row), column);
}

/// The step that clears one column of a matrix, to be applied to it and to a right-hand side.
class Step {
 public:
  Step(const Field& a, std::int64_t column) : a_(a), n_(a.type().tensor[0]), column_(column) {}

  /// With the sign of the exchange of rows.
  Field signed_pivot() const {
    return where(row_ == static_cast<double>(column_), pivot_, -pivot_);
  }
  Field is_singular() const { return magnitude(pivot_) == 0; }

  Field operator()(const Field& m) const {
    const Shape among{n_, m.type().components() / n_};
    const Field scaled = pivot_row(m) / pivot_;
    return tabulate(m, scaled.shape(), m.type().tensor, [&](const Cell& cell) {
      const Point place = split(cell.component, among);
      const Field row = cell.coordinate(place[0]);
      const auto exchanged = [&](const Field& x, const At& column, const Shape& sides) {
        return where(row == cell.own(row_), cell.part(x, {{column_, column}, sides}),
                     cell.part(x, {{place[0], column}, sides}));
      };
      const Field top = cell.part(scaled, {{place[1]}});
      return where(row == static_cast<double>(column_), top,
                   exchanged(m, place[1], among) - exchanged(a_, column_, {n_, n_}) * top);
    });
  }

 private:
  Field largest_row() const {
    const Field sizes = tabulate(a_, a_.shape(), {n_}, [&](const Cell& cell) {
      return where(cell.reaches(cell.component, column_),
                   magnitude(cell.part(a_, {{cell.component, column_}, {n_, n_}})), -1.0);
    });
    const Field rows =
        tabulate(a_, {}, {n_}, [](const Cell& cell) { return cell.coordinate(cell.component); });
    return reduce_min(
        where((sizes == reduce_max(sizes)) + (sizes != sizes), rows, static_cast<double>(n_)));
  }

  Field pivot_row(const Field& m) const {
    const Shape among{n_, m.type().components() / n_};
    return tabulate(m, m.shape().empty() ? a_.shape() : m.shape(), {among[1]},
                    [&](const Cell& cell) {
                      return cell.sum({n_ - column_}, [&](const Cell& inner, const Point& k) {
                        const At row = column_ + k[0];
                        return where(inner.coordinate(row) == inner.own(row_),
                                     inner.part(m, {{row, cell.component}, among}), 0.0);
                      });
                    });
  }

  Field a_;
  std::int64_t n_;
  std::int64_t column_;
  Field row_ = largest_row();
  Field pivot_ = vector_element(pivot_row(a_), column_);
};

Field is_finite(const Field& z) {
  const Field real = abs(real_part(z)) < INFINITY;
  return is_complex(z) ? real * (abs(imaginary_part(z)) < INFINITY) : real;
}

/// The formula for a determinant of order 2 or 3.
Field expansion_of(const std::vector<Field>& rows) {
  const auto at = [&](std::int64_t row, std::int64_t column) {
    return vector_element(rows[row], column);
  };
  const auto minor = [&](std::int64_t row, std::int64_t left, std::int64_t right) {
    return at(row, left) * at(row + 1, right) - at(row, right) * at(row + 1, left);
  };
  if (rows.size() == 2) return minor(0, 0, 1);
  return at(0, 0) * minor(1, 1, 2) - at(0, 1) * minor(1, 0, 2) + at(0, 2) * minor(1, 0, 1);
}

/// Products that underflow give a determinant that does too, so only overflow needs scaling here.
/// One constant factor serves for that, and costs far less than one for each row.
Field determinant_of_two(const Field& a) {
  const Field down = power_of_two(a, -64, -512);
  const Field up = power_of_two(a, 64, 512);
  const Field plain = expansion_of({matrix_row(a, 0), matrix_row(a, 1)});
  const Field scaled = expansion_of({matrix_row(a, 0) * down, matrix_row(a, 1) * down});
  return where(is_finite(plain), plain, scaled * up * up);
}

/// Where the formula leaves the range, it is taken of rows that are scaled to a moderate size.
/// Elsewhere it is not, because scaling a row down can lose its small entries.
Field determinant_of_three(const Field& a) {
  std::vector<Field> rows;
  std::vector<Field> scaled_rows;
  Field steps = as_field(0.0, Access::data(a));
  while (rows.size() < 3) {
    const Field& row = rows.emplace_back(matrix_row(a, std::ssize(rows)));
    const Scale scale(reduce_max(larger_part(row)));
    scaled_rows.push_back(row * scale.factor);
    steps = steps + scale.steps;
  }
  const Field plain = expansion_of(rows);
  const Field is_in_range = is_finite(plain) * (larger_part(plain) > power_of_two(a, -100, -960));
  return where(is_in_range, plain, unscaled(expansion_of(scaled_rows), steps));
}

}  // namespace

Field solve(const Field& a, const Field& b) {
  const std::int64_t n = order_of("solve", a);
  expect(
      !b.type().tensor.empty() && b.type().tensor[0] == n, "solve",
      fmt::format("vectors of {0}, or matrices of {0} rows, after a {1}", n, to_string(a.type())),
      b);
  const Shape shape = common_type("solve", {reduce_sum(a), reduce_sum(b)}).shape;
  Field left = stretched(a, shape);
  Field right = stretched(b, shape);
  for (std::int64_t column = 0; column < n; ++column) {
    const Step step(left, column);
    left = step(left);
    right = step(right);
  }
  return right;
}

Field invert_matrices(const Field& a) {
  const std::int64_t n = order_of("invert_matrices", a);
  return solve(a, tabulate(a, {}, {n, n}, [&](const Cell& cell) {
                 return cell.coordinate(cell.component % (n + 1)) == 0;
               }));
}

Field determinant(const Field& a) {
  const std::int64_t n = order_of("determinant", a);
  if (n == 2) return determinant_of_two(a);
  if (n == 3) return determinant_of_three(a);
  Field left = a;
  Field product = as_field(1.0, Access::data(a));
  Field zero_pivots = as_field(0.0, Access::data(a));
  Field steps = zero_pivots;
  const auto scaled = [&](const Field& x) {
    const Scale scale(larger_part(x));
    steps = steps + scale.steps;
    return x * scale.factor;
  };
  // A last pivot of 0 still has a derivative.
  Field formula = product;
  for (std::int64_t column = 0; column < n; ++column) {
    const Step step(left, column);
    if (column == n - 1)
      formula = where(zero_pivots, 0.0, unscaled(product, steps) * step.signed_pivot());
    product = scaled(product * scaled(step.signed_pivot()));
    zero_pivots = zero_pivots + step.is_singular();
    left = step(left);
  }
  return differentiated_as(where(zero_pivots, 0.0, unscaled(product, steps)), formula);
}

Field condition_number(const Field& a) {
  expect(a.type().tensor == Shape{2, 2} && !is_complex(a), "condition_number",
         "real 2 × 2 matrices", a);
  const Field factor = Scale(reduce_max(abs(a))).factor;
  const Field m = a * factor;
  const Field trace = entry(m, 0, 0) + entry(m, 1, 1);
  const Field discriminant =
      sq(entry(m, 0, 0) - entry(m, 1, 1)) + 4 * entry(m, 0, 1) * entry(m, 1, 0);
  const Field root = complex(sqrt(max(discriminant, 0.0)), sqrt(max(-discriminant, 0.0)));
  const Field plus = (trace + root) / 2;
  const Field minus = (trace - root) / 2;
  // Of two real eigenvalues, the smaller would be lost to cancellation, but their product is known.
  const Field product = expansion_of({matrix_row(m, 0), matrix_row(m, 1)});
  const Field are_real = discriminant > 0;
  return magnitude(where(are_real * (trace < 0), product / real_part(minus), plus)) /
         magnitude(where(are_real * (trace > 0), product / real_part(plus), minus) + 1e-7 * factor);
}

void register_elimination(Registry& registry) {
  const auto tensor = Parameter::tensor;
  registry.add("solve", solve, {tensor("a"), tensor("b")},
               "The x with `a @ x = b` at each point, by elimination with partial pivoting. A "
               "singular matrix gives infinities or NaN.");
  registry.add("invert_matrices", invert_matrices, {tensor("a")},
               "The inverse of each square matrix, likewise.");
  registry.add("determinant", determinant, {tensor("a")}, "The determinant of each square matrix.");
  registry.add("condition_number", condition_number, {tensor("a")},
               "`abs(λ₊ / (λ₋ + 1e-7))` for the eigenvalues `(tr ± sqrt(tr² - 4 det)) / 2` of each "
               "2 × 2 matrix.");
}

}  // namespace pinion
