// The operators. `pinion ops` and docs/operators.md define each of them.
#pragma once

#include <optional>
#include <pinion/border.hpp>
#include <pinion/circuit.hpp>
#include <variant>
#include <vector>

namespace pinion {

// Arithmetic. At least one operand must be a field.
Field add(const Operand& a, const Operand& b);
Field subtract(const Operand& a, const Operand& b);
Field multiply(const Operand& a, const Operand& b);
Field divide(const Operand& a, const Operand& b);
Field floor_divide(const Operand& a, const Operand& b);
/// C's remainder, with the sign of `a`.
Field modulo(const Operand& a, const Operand& b);
/// Python's remainder, with the sign of `b`.
Field floor_modulo(const Operand& a, const Operand& b);
Field pow(const Operand& x, const Operand& p);
Field atan2(const Operand& y, const Operand& x);
Field max(const Operand& a, const Operand& b);
Field min(const Operand& a, const Operand& b);
Field fmax(const Operand& a, const Operand& b);
Field fmin(const Operand& a, const Operand& b);
Field clip(const Operand& x, const Operand& low, const Operand& high);
Field where(const Operand& condition, const Operand& a, const Operand& b);

Field abs(const Field& x);
Field acos(const Field& x);
Field asin(const Field& x);
Field atan(const Field& x);
Field ceil(const Field& x);
Field copy(const Field& x);
Field cos(const Field& x);
Field cosh(const Field& x);
Field erf(const Field& x);
Field exp(const Field& x);
Field floor(const Field& x);
Field log(const Field& x);
Field negate(const Field& x);
Field reciprocal(const Field& x);
Field round(const Field& x);
Field sigmoid(const Field& x);
Field signum(const Field& x);
Field sin(const Field& x);
Field sinh(const Field& x);
Field sq(const Field& x);
Field sqrt(const Field& x);
Field tan(const Field& x);
Field tanh(const Field& x);

// Comparisons give 1 or 0.
Field less(const Operand& a, const Operand& b);
Field less_equal(const Operand& a, const Operand& b);
Field greater(const Operand& a, const Operand& b);
Field greater_equal(const Operand& a, const Operand& b);
Field equal(const Operand& a, const Operand& b);
Field not_equal(const Operand& a, const Operand& b);

inline Field operator-(const Field& x) { return negate(x); }
inline Field operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Field operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
inline Field operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
inline Field operator/(const Operand& a, const Operand& b) { return divide(a, b); }
inline Field operator%(const Operand& a, const Operand& b) { return floor_modulo(a, b); }
inline Field operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Field operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Field operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Field operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }
inline Field operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Field operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }

// Indexing

/// Python's `start:stop:step`.
struct Range {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};
/// One position, which drops its axis, or a range of them.
using Subscript = std::variant<std::int64_t, Range>;

/// NumPy's `x[...]` on the field axes.
Field subscript(const Field& x, const std::vector<Subscript>& subscripts);
Field slice(const Field& x, std::int64_t index);
Field flip(const Field& x);
Field shift(const Field& x, const Shape& offsets, const Border& border = Border::zero);
Field shift_cyclic(const Field& x, const Shape& offsets);

// Filters
Field laplacian(const Field& x, const Border& border = Border::zero);
Field cross_correlate(const Field& x, const Field& filter, const Border& border = Border::zero);
Field convolve(const Field& x, const Field& filter, const Border& border = Border::zero);

// Complex numbers
Field complex(const Operand& real, const Operand& imaginary = 0.0);
Field real_part(const Field& x);
Field imaginary_part(const Field& x);

// Colour
Field color_field(const Field& x);

// Tensors
Field vector_field(const std::vector<Operand>& components);
Field vector_element(const Field& x, std::int64_t index);

// Reductions over the tensor at each point
Field reduce_sum(const Field& x);
Field reduce_min(const Field& x);
Field reduce_max(const Field& x);

// Reductions over all points, for each component
Field field_reduce_sum(const Field& x);
Field field_reduce_mean(const Field& x);
Field field_reduce_min(const Field& x);
Field field_reduce_max(const Field& x);

}  // namespace pinion
