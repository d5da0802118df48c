// The pointwise functions but the elementary ones, and the table's rows for all of them.
#include <bit>
#include <cmath>
#include <numbers>

#include "core/numpy/table.hpp"
#include "core/operators/scaling.hpp"

namespace pinion::np {
namespace {

using namespace detail;

std::pair<Field, Field> both_as_fields(std::string_view function, const Operand& a,
                                       const Operand& b) {
  const std::vector<Field> both = as_fields(function, {a, b});
  return {both[0], both[1]};
}

/// Returns an operand of `&`, `|`, `^` or `~` as booleans, and refuses one that may hold other
/// numbers.
Field as_booleans(std::string_view symbol, const Field& x) {
  const Dtype::Kind kind = dtype_of(x).kind;
  const std::optional<Array> known =
      kind == Dtype::unspecified || (kind == Dtype::integer && x.shape().empty()) ? known_values(x)
                                                                                  : std::nullopt;
  const auto is_truth = [](double value) { return value == 0 || value == 1; };
  if (kind == Dtype::boolean ||
      (known && !is_complex(x) && std::ranges::all_of(known->to_vector(), is_truth)))
    return nonzero(x);
  reject("'{}' needs booleans, but got a {} of {}; {}", symbol, to_string(x.type()),
         kind == Dtype::integer ? "integers" : "real numbers",
         symbol == "^" ? "write a power as x ** 2"
                       : "put each comparison in brackets, as in (x > 0) & (y != 0)");
}

/// Returns 2ᵏ if `mask` is the number 2ᵏ - 1.
std::optional<double> low_bits(const Field& mask) {
  const std::optional<Array> known =
      dtype_of(mask).kind == Dtype::integer && mask.type() == FieldType{} ? known_values(mask)
                                                                          : std::nullopt;
  if (!known || known->scalar() < 1 ||
      !std::has_single_bit(static_cast<std::uint64_t>(known->scalar()) + 1))
    return std::nullopt;
  return known->scalar() + 1;
}

/// Applies a test of real numbers to a real field, or to either part of a complex one.
Field for_either_part(const Field& x, const std::function<Field(const Field&)>& test) {
  return is_complex(x) ? pinion::max(test(real_part(x)), test(imaginary_part(x))) : test(x);
}

Value clip_from(const Registry::Call& call) {
  auto [x, low, high] =
      Registry::unpack<Field, std::optional<Operand>, std::optional<Operand>>(call);
  if (low) x = pinion::max(x, *low);
  return high ? pinion::min(x, *high) : x;
}

Value where_from(const Registry::Call& call) {
  const auto [condition, a, b] =
      Registry::unpack<Field, std::optional<Operand>, std::optional<Operand>>(call);
  if (!a || !b)
    reject("np.where: needs a condition and two values; for the cells of a mask, write x[mask]");
  const Field chosen = np::where(condition, *a, *b);
  const auto is_number = [&](std::size_t k) { return call.get<Value>(k).number() != nullptr; };
  return is_number(1) && is_number(2) ? with_fixed_dtype(chosen) : chosen;
}

}  // namespace

Field negative(const Field& x) { return -x; }
Field positive(const Field& x) { return x; }
Field absolute(const Field& x) { return abs(x); }

Field sign(const Field& x) {
  if (is_complex(x)) return pinion::where(nonzero(x), x / magnitude(x), x);
  return pinion::where(x != x, x, signum(x));
}

Field rint(const Field& x) { return on_parts(x, pinion::round); }
Field floor(const Field& x) { return pinion::floor(x); }
Field ceil(const Field& x) { return pinion::ceil(x); }
Field trunc(const Field& x) { return pinion::where(x < 0, pinion::ceil(x), pinion::floor(x)); }

Field round(const Field& x, int decimals) {
  const double scale = std::pow(10.0, std::abs(decimals));
  if (decimals == 0) return np::rint(x);
  return decimals > 0 ? np::rint(x * scale) / scale : typed_like(x, np::rint(x / scale) * scale);
}

Field square(const Field& x) { return sq(x); }
Field reciprocal(const Field& x) { return 1 / x; }
Field degrees(const Field& x) { return x * (180 / std::numbers::pi); }
Field radians(const Field& x) { return x * (std::numbers::pi / 180); }
Field conjugate(const Field& x) { return is_complex(x) ? pinion::conjugate(x) : x; }

Field angle(const Field& z, bool deg) {
  const Field turn = atan2(imaginary_part(z), real_part(z));
  return deg ? degrees(turn) : turn;
}

Field isnan(const Field& x) {
  return for_either_part(x, [](const Field& part) { return part != part; });
}
Field isinf(const Field& x) {
  return for_either_part(x, [](const Field& part) { return abs(part) == INFINITY; });
}
Field isfinite(const Field& x) { return logical_not(logical_or(np::isnan(x), np::isinf(x))); }
Field signbit(const Field& x) { return np::copysign(1.0, x) < 0; }
Field logical_not(const Field& x) { return (is_complex(x) ? nonzero(x) : x) == 0; }
Field invert(const Field& x) {
  return dtype_of(x).kind == Dtype::integer ? -1 - x : logical_not(as_booleans("~", x));
}

Field remainder(const Operand& a, const Operand& b) { return a % b; }
Field fmod(const Operand& a, const Operand& b) { return modulo(a, b); }
Field power(const Operand& a, const Operand& b) { return pow(a, b); }
Field maximum(const Operand& a, const Operand& b) { return pinion::max(a, b); }
Field minimum(const Operand& a, const Operand& b) { return pinion::min(a, b); }
Field hypot(const Operand& a, const Operand& b) { return magnitude(pinion::complex(a, b)); }
Field arctan2(const Operand& a, const Operand& b) { return atan2(a, b); }
Field copysign(const Operand& a, const Operand& b) {
  return pointwise("np.copysign", ir::Op::copysign, {a, b});
}

Field heaviside(const Operand& a, const Operand& b) {
  const auto [x, at_zero] = both_as_fields("np.heaviside", a, b);
  return with_dtype(pinion::where(x == 0, at_zero, pinion::where(x != x, x, x > 0)), reals);
}

Field ldexp(const Operand& a, const Operand& b) {
  const auto [x, exponent] = both_as_fields("np.ldexp", a, b);
  return x * np::exp2(exponent);
}

Field not_equal(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("np.not_equal", a, b);
  if (!is_complex(x) && !is_complex(y)) return x != y;
  return pinion::max(real_part(x) != real_part(y), imaginary_part(x) != imaginary_part(y));
}

Field equal(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("np.equal", a, b);
  return is_complex(x) || is_complex(y) ? np::not_equal(x, y) == 0 : x == y;
}

Field logical_and(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("np.logical_and", a, b);
  return nonzero(x) * nonzero(y);
}

Field logical_or(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("np.logical_or", a, b);
  return nonzero(x) + nonzero(y) != 0;
}

Field logical_xor(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("np.logical_xor", a, b);
  return nonzero(x) != nonzero(y);
}

Field bitwise_and(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("&", a, b);
  for (const auto& [number, mask] : {std::pair(x, y), std::pair(y, x)}) {
    const Dtype::Kind kind = dtype_of(number).kind;
    const std::optional<double> period = low_bits(mask);
    if (period && kind != Dtype::boolean && kind != Dtype::real)
      return with_dtype(number % *period, integers);
  }
  return logical_and(as_booleans("&", x), as_booleans("&", y));
}

Field bitwise_or(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("|", a, b);
  return logical_or(as_booleans("|", x), as_booleans("|", y));
}

Field bitwise_xor(const Operand& a, const Operand& b) {
  const auto [x, y] = both_as_fields("^", a, b);
  return logical_xor(as_booleans("^", x), as_booleans("^", y));
}

Field add(const Operand& a, const Operand& b) {
  const std::vector<Field> both = as_fields("np.add", {a, b});
  const bool are_masks = promoted(dtype_of(both[0]), dtype_of(both[1])).kind == Dtype::boolean;
  return are_masks ? logical_or(a, b) : pinion::add(a, b);
}

Field where(const Operand& condition, const Operand& a, const Operand& b) {
  const Field test = as_fields("np.where", {condition, a, b})[0];
  return pinion::where(is_complex(test) ? nonzero(test) : test, a, b);
}

Field select(const std::vector<Field>& conditions, const std::vector<Field>& choices,
             const Operand& fallback) {
  if (conditions.empty() || conditions.size() != choices.size())
    reject("np.select: needs a choice for each of some conditions, but got {} for {}",
           choices.size(), conditions.size());
  Field chosen = beside(conditions[0], fallback);
  for (std::size_t k = conditions.size(); k-- > 0;)
    chosen = np::where(conditions[k], choices[k], chosen);
  return chosen;
}

Field nan_to_num(const Field& x, const Operand& nan, const std::optional<Operand>& posinf,
                 const std::optional<Operand>& neginf) {
  const Field largest = power_of_two(x, 127, 1023) * (2 - power_of_two(x, -23, -52));
  return on_parts(x, [&](const Field& part) {
    const Field finite =
        pinion::where(part == INFINITY, posinf.value_or(largest),
                      pinion::where(part == -INFINITY, neginf.value_or(-largest), part));
    return typed_like(part, pinion::where(part != part, nan, finite));
  });
}

Field isclose(const Operand& a, const Operand& b, const Operand& rtol, const Operand& atol) {
  const auto [x, y] = both_as_fields("np.isclose", a, b);
  return logical_or(np::equal(x, y), (abs(x - y) <= atol + rtol * abs(y)) * np::isfinite(y));
}

void register_ufuncs(Registry& registry) {
  const auto unary = [&](const std::string& name, Field (*function)(const Field&),
                         const char* definition) {
    registry.add("np." + name, function, {"x"}, definition);
  };
  const auto binary = [&](const std::string& name,
                          Field (*function)(const Operand&, const Operand&),
                          const char* definition) {
    registry.add("np." + name, function, {"x1", "x2"}, definition);
  };
  const Value none;
  registry.begin_family("NumPy: pointwise", true);
  unary("negative", np::negative, "`-x`.");
  unary("positive", np::positive, "`x` itself.");
  unary("absolute", np::absolute, "The absolute value.");
  unary("abs", np::absolute, "The same.");
  unary("fabs", np::absolute, "The same.");
  unary("sign", np::sign, "1, 0 or -1; NaN for NaN, and `x / abs(x)` for a complex `x`.");
  unary("rint", np::rint, "Rounds to the nearest whole number, ties to even.");
  unary("floor", np::floor, "Rounds down.");
  unary("ceil", np::ceil, "Rounds up.");
  unary("trunc", np::trunc, "Rounds toward 0.");
  unary("fix", np::trunc, "The same.");
  unary("sqrt", np::sqrt, "The square root.");
  unary("cbrt", np::cbrt, "The real cube root.");
  unary("square", np::square, "`x * x`.");
  unary("reciprocal", np::reciprocal, "`1 / x`, for integers too.");
  unary("exp", np::exp, "e to the power `x`.");
  unary("exp2", np::exp2, "2 to the power `x`.");
  unary("expm1", np::expm1, "`exp(x) - 1`, accurate near 0.");
  unary("log", np::log, "The natural logarithm.");
  unary("log2", np::log2, "The logarithm to the base 2.");
  unary("log10", np::log10, "The logarithm to the base 10.");
  unary("log1p", np::log1p, "`log(1 + x)`, accurate near 0.");
  unary("sin", np::sin, "The sine.");
  unary("cos", np::cos, "The cosine.");
  unary("tan", np::tan, "The tangent.");
  unary("arcsin", np::arcsin, "The inverse sine.");
  unary("arccos", np::arccos, "The inverse cosine.");
  unary("arctan", np::arctan, "The inverse tangent.");
  unary("sinh", np::sinh, "The hyperbolic sine.");
  unary("cosh", np::cosh, "The hyperbolic cosine.");
  unary("tanh", np::tanh, "The hyperbolic tangent.");
  unary("arcsinh", np::arcsinh, "The inverse hyperbolic sine.");
  unary("arccosh", np::arccosh, "The inverse hyperbolic cosine.");
  unary("arctanh", np::arctanh, "The inverse hyperbolic tangent.");
  unary("asin", np::arcsin, "`np.arcsin`.");
  unary("acos", np::arccos, "`np.arccos`.");
  unary("atan", np::arctan, "`np.arctan`.");
  unary("asinh", np::arcsinh, "`np.arcsinh`.");
  unary("acosh", np::arccosh, "`np.arccosh`.");
  unary("atanh", np::arctanh, "`np.arctanh`.");
  unary("sinc", np::sinc, "`sin(πx) / (πx)`, and 1 at 0.");
  unary("degrees", np::degrees, "From radians to degrees.");
  unary("rad2deg", np::degrees, "The same.");
  unary("radians", np::radians, "From degrees to radians.");
  unary("deg2rad", np::radians, "The same.");
  unary("conjugate", np::conjugate, "The complex conjugate. A real array stays real.");
  unary("conj", np::conjugate, "The same.");
  unary("isnan", np::isnan, "Whether `x` is NaN.");
  unary("isinf", np::isinf, "Whether `x` is infinite.");
  unary("isfinite", np::isfinite, "Whether `x` is neither.");
  unary("signbit", np::signbit, "Whether the sign is negative, for -0 too.");
  unary("logical_not", np::logical_not, "Whether `x` is 0.");
  unary("invert", np::invert, "`~x`, for booleans and integers.");
  unary("bitwise_not", np::invert, "The same.");
  binary("add", np::add, "`x1 + x2`. Two masks give a mask.");
  binary("subtract", np::subtract, "`x1 - x2`.");
  binary("multiply", np::multiply, "`x1 * x2`.");
  binary("divide", np::divide, "`x1 / x2`.");
  binary("true_divide", np::divide, "The same.");
  binary("floor_divide", np::floor_divide, "`x1 // x2`.");
  binary("remainder", np::remainder, "`x1 % x2`.");
  binary("mod", np::remainder, "The same.");
  binary("fmod", np::fmod, "The remainder with the sign of `x1`.");
  binary("power", np::power, "`x1 ** x2`.");
  binary("pow", np::power, "The same.");
  binary("float_power", np::power, "The same.");
  binary("maximum", np::maximum, "The larger; NaN if either is.");
  binary("minimum", np::minimum, "The smaller; NaN if either is.");
  binary("fmax", np::fmax, "The larger; a NaN is ignored.");
  binary("fmin", np::fmin, "The smaller; a NaN is ignored.");
  binary("hypot", np::hypot, "`sqrt(x1² + x2²)`, without overflow.");
  binary("arctan2", np::arctan2, "The angle of the point (x2, x1).");
  binary("atan2", np::arctan2, "The same.");
  binary("copysign", np::copysign, "`x1` with the sign of `x2`.");
  binary("heaviside", np::heaviside,
         "0 for a negative `x1`, 1 for a positive one, and `x2` for 0.");
  binary("logaddexp", np::logaddexp, "`log(exp(x1) + exp(x2))`, without overflow.");
  binary("logaddexp2", np::logaddexp2, "The same with the base 2.");
  binary("ldexp", np::ldexp, "`x1 * 2 ** x2`.");
  binary("less", np::less, "`x1 < x2`.");
  binary("less_equal", np::less_equal, "`x1 <= x2`.");
  binary("greater", np::greater, "`x1 > x2`.");
  binary("greater_equal", np::greater_equal, "`x1 >= x2`.");
  binary("equal", np::equal, "`x1 == x2`.");
  binary("not_equal", np::not_equal, "`x1 != x2`.");
  binary("logical_and", np::logical_and, "Whether neither is 0.");
  binary("logical_or", np::logical_or, "Whether either is not 0.");
  binary("logical_xor", np::logical_xor, "Whether exactly one is not 0.");
  binary("bitwise_and", np::bitwise_and,
         "`x1 & x2`, for booleans, or for integers and a number such as 1, 3 or 7.");
  binary("bitwise_or", np::bitwise_or, "`x1 | x2`, for booleans.");
  binary("bitwise_xor", np::bitwise_xor, "`x1 ^ x2`, for booleans.");
  registry.add("np.round", np::round, {"a", {"decimals", 0.0}},
               "Rounds to so many decimals, ties to even.");
  registry.add("np.around", np::round, {"a", {"decimals", 0.0}}, "The same.");
  registry.add("np.angle", np::angle, {"z", {"deg", Value::truth(false)}},
               "The angle of a complex number.");
  registry.add("np.where", {"condition", {"x", none}, {"y", none}},
               "`x` where the condition is not 0, else `y`.", where_from);
  registry.add("np.clip", {"a", {"a_min", none}, {"a_max", none}},
               "Limits `a`. A limit may be None.", clip_from);
  registry.add("np.select", np::select, {"condlist", "choicelist", {"default", 0.0}},
               "The choice of the first condition that holds.");
  registry.add(
      "np.nan_to_num",
      {"x",
       {"copy", Value::truth(true)},
       {"nan", Value::real(0)},
       {"posinf", none},
       {"neginf", none}},
      "Replaces NaN, and infinities with the largest numbers. It always makes a copy.",
      [](const Registry::Call& call) {
        const auto [x, copies, nan, posinf, neginf] =
            Registry::unpack<Field, bool, Operand, std::optional<Operand>, std::optional<Operand>>(
                call);
        if (!copies)
          reject("np.nan_to_num: Pinion has no copy=False; write x[...] = np.nan_to_num(x)");
        return nan_to_num(x, nan, posinf, neginf);
      });
  registry.add("np.isclose", isclose, {"a", "b", {"rtol", 1e-5}, {"atol", 1e-8}},
               "Whether `abs(a - b) <= atol + rtol * abs(b)`.");
}

}  // namespace pinion::np
