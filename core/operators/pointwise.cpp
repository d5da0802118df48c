#include <cmath>

#include "core/circuit/surrogate.hpp"
#include "core/operators/registry.hpp"
#include "core/operators/scaling.hpp"

namespace pinion {

using detail::differentiated_as;
using detail::is_complex;
using detail::on_parts;
using detail::pointwise;
using ir::Op;

namespace {

/// Two operands that suit each other, of which either may be complex.
std::pair<Field, Field> pair_of(std::string_view operation, const Operand& a, const Operand& b) {
  const std::vector<Field> both = detail::as_fields(operation, {a, b});
  detail::common_type(operation, both);
  return {both[0], both[1]};
}

Field part_by_part(std::string_view operation, Op op, const Operand& left, const Operand& right) {
  const auto [a, b] = pair_of(operation, left, right);
  if (!is_complex(a) && !is_complex(b)) return pointwise(operation, op, {a, b});
  const Field real = pointwise(operation, op, {real_part(a), real_part(b)});
  return complex(real, is_complex(b)
                           ? pointwise(operation, op, {imaginary_part(a), imaginary_part(b)})
                           : imaginary_part(a));
}

/// `exp(p * log(z))`. The sign of a zero imaginary part picks the side of the negative real axis.
Field power_by_logarithm(const Field& z, const Field& p) {
  const Field size = detail::larger_part(z);
  const Field shrinking = where(size > detail::power_of_two(z, 126, 1022), 0.5, 1.0);
  const Field logarithm =
      complex(log(magnitude(z * shrinking)) - where(shrinking == 1, 0.0, std::log(0.5)),
              atan2(imaginary_part(z), real_part(z)));
  const Field of_zero = where(real_part(p) > 0, 0.0, NAN);
  const Field power = where((real_part(z) == 0) * (imaginary_part(z) == 0),
                            complex(of_zero, of_zero), exp(p * logarithm));
  return differentiated_as(where((real_part(p) == 0) * (imaginary_part(p) == 0), 1.0, power),
                           power);
}

/// Smith's division, in which no square can overflow or underflow.
Field complex_quotient(const Field& dividend, const Field& divisor) {
  // The sums below would overflow in the last power of two of the range.
  const Field size = fmax(detail::larger_part(dividend), detail::larger_part(divisor));
  const Field shrinking = where(size > detail::power_of_two(size, 126, 1022), 0.5, 1.0);
  // Multiplying both by i, where needed, makes the divisor's real part the larger one.
  const Field turns = abs(real_part(divisor)) < abs(imaginary_part(divisor));
  const auto prepared = [&](const Field& z) {
    return where(turns, complex(-imaginary_part(z), real_part(z)), z) * shrinking;
  };
  const Field x = prepared(dividend);
  const Field y = prepared(divisor);
  const Field plain = imaginary_part(y) / real_part(y);
  const Field ratio = differentiated_as(where(imaginary_part(y) == 0, 0.0, plain), plain);
  const Field numerator =
      complex(real_part(x) + imaginary_part(x) * ratio, imaginary_part(x) - real_part(x) * ratio);
  return numerator / (real_part(y) + imaginary_part(y) * ratio);
}

/// The cosine or the sine can bring a magnitude that would overflow back into the range.
Field complex_exponential(const Field& z) {
  const Field is_large = real_part(z) > 88 * detail::power_of_two(z, 0, 3);
  const Field magnitude = exp(real_part(z) - where(is_large, 64.0, 0.0));
  return polar_complex(magnitude, imaginary_part(z)) * where(is_large, std::exp(64.0), 1.0);
}

Field complex_power(const Field& z, const Field& p) {
  constexpr double max_multiplied = 64;
  const std::optional<Array> known =
      p.type() == FieldType{} ? detail::known_values(p) : std::nullopt;
  const double n = known ? known->scalar() : 0.5;
  if (n != std::floor(n) || std::abs(n) > max_multiplied) return power_by_logarithm(z, p);
  if (n == 0) return detail::broadcast(detail::as_field(1.0, detail::Access::data(z)), z.type());
  if (n < 0) return pow(1 / z, -n);
  if (n == 1) return z;
  return std::fmod(n, 2) == 1 ? z * pow(z, n - 1) : sq(pow(z, n / 2));
}

}  // namespace

Field add(const Operand& a, const Operand& b) { return part_by_part("add", Op::add, a, b); }
Field subtract(const Operand& a, const Operand& b) {
  return part_by_part("subtract", Op::subtract, a, b);
}

Field multiply(const Operand& a, const Operand& b) {
  const auto [x, y] = pair_of("multiply", a, b);
  if (!is_complex(y))
    return on_parts(x, [&y = y](const Field& part) {
      return pointwise("multiply", Op::multiply, {part, y});
    });
  if (!is_complex(x)) return y * x;
  const Field real = real_part(x) * real_part(y) - imaginary_part(x) * imaginary_part(y);
  return complex(real, real_part(x) * imaginary_part(y) + imaginary_part(x) * real_part(y));
}

Field divide(const Operand& a, const Operand& b) {
  const auto [x, y] = pair_of("divide", a, b);
  if (!is_complex(y))
    return on_parts(x, [&y = y](const Field& part) {
      return pointwise("divide", Op::divide, {part, y});
    });
  return complex_quotient(x, y);
}

Field modulo(const Operand& a, const Operand& b) { return pointwise("modulo", Op::modulo, {a, b}); }
Field pow(const Operand& x, const Operand& p) {
  const auto [base, exponent] = pair_of("pow", x, p);
  if (is_complex(base) || is_complex(exponent)) return complex_power(base, exponent);
  const Field power = pointwise("pow", Op::pow, {x, p});
  const auto* number =
      std::get_if<ir::Constant>(&detail::graph_of(base)[detail::planes_of(exponent)[0]].payload);
  const bool stays_whole =
      is_whole(detail::dtype_of(exponent)) && number != nullptr && number->value >= 0;
  return stays_whole
             ? detail::with_dtype(power, promoted(detail::dtype_of(base), {detail::Dtype::integer}))
             : power;
}
Field atan2(const Operand& y, const Operand& x) { return pointwise("atan2", Op::atan2, {y, x}); }
Field max(const Operand& a, const Operand& b) { return pointwise("max", Op::max, {a, b}); }
Field min(const Operand& a, const Operand& b) { return pointwise("min", Op::min, {a, b}); }
Field fmax(const Operand& a, const Operand& b) { return pointwise("fmax", Op::fmax, {a, b}); }
Field fmin(const Operand& a, const Operand& b) { return pointwise("fmin", Op::fmin, {a, b}); }

Field floor_modulo(const Operand& a, const Operand& b) {
  const Field rest = pointwise("floor_modulo", Op::modulo, {a, b});
  const Field divisor = detail::as_field(b, detail::Access::data(rest));
  const Field zero = pointwise("floor_modulo", Op::copysign, {0.0, divisor});
  const Field other = where((rest < 0) != (divisor < 0), rest + divisor, rest);
  return detail::typed_like(
      rest, differentiated_as(where(rest == 0, zero, other), where(rest == 0, rest, other)));
}

Field floor_divide(const Operand& a, const Operand& b) {
  // floor(a / b) is wrong where the quotient rounds up to a whole number.
  const Field rest = pointwise("floor_divide", Op::modulo, {a, b});
  const Field divisor = detail::as_field(b, detail::Access::data(rest));
  const Field below = (rest != 0) * ((rest < 0) != (divisor < 0));
  return detail::typed_like(rest,
                            where(divisor == 0, a / divisor, round((a - rest) / divisor) - below));
}

Field clip(const Operand& x, const Operand& low, const Operand& high) {
  const std::vector<Field> fields = detail::as_fields("clip", {x, low, high});
  detail::common_type("clip", fields);
  return min(max(fields[0], low), high);
}

Field where(const Operand& condition, const Operand& a, const Operand& b) {
  const std::vector<Field> in = detail::as_fields("where", {condition, a, b});
  if (!is_complex(in[1]) && !is_complex(in[2]))
    return pointwise("where", Op::select, {condition, a, b});
  const Field real = where(condition, real_part(in[1]), real_part(in[2]));
  return complex(real, where(condition, imaginary_part(in[1]), imaginary_part(in[2])));
}

Field abs(const Field& x) { return is_complex(x) ? magnitude(x) : pointwise("abs", Op::abs, {x}); }
Field acos(const Field& x) { return pointwise("acos", Op::acos, {x}); }
Field asin(const Field& x) { return pointwise("asin", Op::asin, {x}); }
Field atan(const Field& x) { return pointwise("atan", Op::atan, {x}); }
Field ceil(const Field& x) { return pointwise("ceil", Op::ceil, {x}); }
Field copy(const Field& x) { return x; }
Field cos(const Field& x) { return pointwise("cos", Op::cos, {x}); }
Field cosh(const Field& x) { return pointwise("cosh", Op::cosh, {x}); }
Field erf(const Field& x) { return pointwise("erf", Op::erf, {x}); }
Field exp(const Field& x) {
  return is_complex(x) ? complex_exponential(x) : pointwise("exp", Op::exp, {x});
}
Field floor(const Field& x) { return pointwise("floor", Op::floor, {x}); }
Field log(const Field& x) { return pointwise("log", Op::log, {x}); }
Field negate(const Field& x) {
  return on_parts(x, [](const Field& part) { return pointwise("negate", Op::negate, {part}); });
}
Field reciprocal(const Field& x) { return 1 / x; }
Field round(const Field& x) { return pointwise("round", Op::round, {x}); }
Field sigmoid(const Field& x) { return 1 / (1 + exp(-x)); }
Field signum(const Field& x) { return (x > 0) - (x < 0); }
Field sin(const Field& x) { return pointwise("sin", Op::sin, {x}); }
Field sinh(const Field& x) { return pointwise("sinh", Op::sinh, {x}); }
Field sq(const Field& x) { return x * x; }
Field sqrt(const Field& x) { return pointwise("sqrt", Op::sqrt, {x}); }
Field tan(const Field& x) { return pointwise("tan", Op::tan, {x}); }
Field tanh(const Field& x) { return pointwise("tanh", Op::tanh, {x}); }

Field less(const Operand& a, const Operand& b) { return pointwise("less", Op::less, {a, b}); }
Field less_equal(const Operand& a, const Operand& b) {
  return pointwise("less_equal", Op::less_equal, {a, b});
}
Field greater(const Operand& a, const Operand& b) { return pointwise("greater", Op::less, {b, a}); }
Field greater_equal(const Operand& a, const Operand& b) {
  return pointwise("greater_equal", Op::less_equal, {b, a});
}
Field equal(const Operand& a, const Operand& b) { return pointwise("equal", Op::equal, {a, b}); }
Field not_equal(const Operand& a, const Operand& b) {
  return pointwise("not_equal", Op::not_equal, {a, b});
}

void register_pointwise(Registry& registry) {
  registry.begin_family("Pointwise", true);
  registry.add("add", add, {"a", "b"}, "`a + b`.");
  registry.add("subtract", subtract, {"a", "b"}, "`a - b`.");
  registry.add("multiply", multiply, {"a", "b"}, "`a * b`, element by element, for matrices too.");
  registry.add("divide", divide, {"a", "b"}, "`a / b`.");
  registry.add("floor_divide", floor_divide, {"a", "b"}, "`a // b`: the quotient, rounded down.");
  registry.add("floor_modulo", floor_modulo, {"a", "b"},
               "`a % b`: the remainder with the sign of `b`, as in Python.");
  registry.add("modulo", modulo, {"a", "b"}, "The remainder with the sign of `a`, as C's `fmod`.");
  registry.add("pow", pow, {"x", "p"}, "`x ** p`. A negative `x` needs a whole `p`, or gives NaN.");
  registry.add("atan2", atan2, {"y", "x"}, "The angle of the point (x, y), in [-π, π].");
  registry.add("max", max, {"a", "b"}, "The larger; NaN if either is NaN.");
  registry.add("min", min, {"a", "b"}, "The smaller; NaN if either is NaN.");
  registry.add("fmax", fmax, {"a", "b"}, "The larger; a NaN is ignored.");
  registry.add("fmin", fmin, {"a", "b"}, "The smaller; a NaN is ignored.");
  registry.add("clip", clip, {"x", "low", "high"}, "`min(max(x, low), high)`; NaN stays NaN.");
  registry.add("where", where, {"condition", "a", "b"},
               "`a` where `condition` is not 0, else `b`.");
  registry.add("negate", negate, {"x"}, "`-x`.");
  registry.add("reciprocal", reciprocal, {"x"}, "`1 / x`.");
  registry.add("copy", copy, {"x"}, "`x` itself. It costs nothing.");
  registry.add("abs", abs, {"x"}, "The absolute value; for a complex field, its `magnitude`.");
  registry.add("signum", signum, {"x"}, "1, 0 or -1 by the sign; 0 for NaN.");
  registry.add("floor", floor, {"x"}, "Rounds down.");
  registry.add("ceil", ceil, {"x"}, "Rounds up.");
  registry.add("round", round, {"x"}, "Rounds to the nearest whole number, ties to even.");
  registry.add("sq", sq, {"x"}, "`x * x`.");
  registry.add("sqrt", sqrt, {"x"}, "The square root.");
  registry.add("exp", exp, {"x"}, "e to the power `x`.");
  registry.add("log", log, {"x"}, "The natural logarithm.");
  registry.add("sin", sin, {"x"}, "The sine of an angle in radians.");
  registry.add("cos", cos, {"x"}, "The cosine of an angle in radians.");
  registry.add("tan", tan, {"x"}, "The tangent of an angle in radians.");
  registry.add("asin", asin, {"x"}, "The inverse sine.");
  registry.add("acos", acos, {"x"}, "The inverse cosine.");
  registry.add("atan", atan, {"x"}, "The inverse tangent.");
  registry.add("sinh", sinh, {"x"}, "The hyperbolic sine.");
  registry.add("cosh", cosh, {"x"}, "The hyperbolic cosine.");
  registry.add("tanh", tanh, {"x"}, "The hyperbolic tangent.");
  registry.add("erf", erf, {"x"}, "The error function.");
  registry.add("sigmoid", sigmoid, {"x"}, "`1 / (1 + exp(-x))`.");

  registry.begin_family("Comparison", true);
  registry.add("less", less, {"a", "b"}, "`a < b`, as 1 or 0.");
  registry.add("less_equal", less_equal, {"a", "b"}, "`a <= b`, as 1 or 0.");
  registry.add("greater", greater, {"a", "b"}, "`a > b`, as 1 or 0.");
  registry.add("greater_equal", greater_equal, {"a", "b"}, "`a >= b`, as 1 or 0.");
  registry.add("equal", equal, {"a", "b"}, "`a == b`, as 1 or 0.");
  registry.add("not_equal", not_equal, {"a", "b"},
               "`a != b`, as 1 or 0. The only comparison that a NaN satisfies.");
}

}  // namespace pinion
