#include "core/ir/op.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace pinion::ir {
namespace {

using enum Signature;
using enum OpInfo::Flag;

#define HOST(expression)                                                                \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) { \
    return static_cast<double>(expression);                                             \
  }
/// A function of one real that has the same name in OpenCL C and in C++.
#define LIBRARY(name, cost, flags) \
  { Op::name, #name, 1, cost, reals, #name "({0})", HOST(std::name(a)), flags }

constexpr auto operations = std::to_array<OpInfo>({
    // The columns are op, name, arity, cost, signature, OpenCL C, C++ and flags.
    {Op::constant, "constant", 0, 0},
    {Op::table, "table", 0, 0},
    {Op::input, "input", 0, 0},
    {Op::time, "time", 0, 1},
    {Op::coordinate, "coordinate", 0, 1},
    {Op::before, "before", 0, 0},
    {Op::beyond, "beyond", 0, 0},
    {Op::random, "random", 0, 25},
    {Op::argument, "argument", 0, 0},
    {Op::load, "load", 1, 0},
    {Op::lookup, "lookup", OpInfo::any_arity, 12},
    {Op::fold, "fold", 1, 4},
    {Op::reduce, "reduce", 1, 1},
    {Op::call, "call", OpInfo::any_arity, 1000},
    {Op::update, "update", 2, 1},
    {Op::place, "place", OpInfo::any_arity, 2},
    {Op::add_points, "add_points", 3, 2},
    {Op::slice, "slice", 1, 0},
    {Op::read_points, "read_points", 3, 0},
    {Op::pool, "pool", 1, 2},
    {Op::choice, "choice", 2, 0},
    {Op::add, "add", 2, 1, numbers, "{0} + {1}", HOST(a + b), infix | keeps_non_finite},
    {Op::subtract, "subtract", 2, 1, numbers, "{0} - {1}", HOST(a - b), infix | keeps_non_finite},
    {Op::multiply, "multiply", 2, 1, numbers, "{0} * {1}", HOST((a * b)), infix | keeps_non_finite},
    {Op::divide, "divide", 2, 10, reals, "{0} / {1}", HOST(a / b), infix},
    {Op::fma, "fma", 3, 1, reals, "fma({0}, {1}, {2})", HOST(std::fma(a, b, c)), keeps_non_finite},
    {Op::negate, "negate", 1, 0, numbers, "-{0}", HOST(-a), keeps_non_finite},
    // The remainder of a small number is common, and the library is slow to find it.
    {Op::modulo, "modulo", 2, 40, reals, "fabs({0}) < fabs({1}) ? {0} : fmod({0}, {1})",
     HOST(std::fmod(a, b)), mixes_lanes},
    {Op::pow, "pow", 2, 70, reals, "pow({0}, {1})", HOST(std::pow(a, b)),
     approximate | mixes_lanes},
    {Op::atan2, "atan2", 2, 45, reals, "atan2({0}, {1})", HOST(std::atan2(a, b)), approximate},
    // OpenCL's own max and min are undefined for NaN and infinity.
    {Op::max, "max", 2, 3, numbers, "({0} > {1}) | ({0} != {0}) ? {0} : {1}",
     HOST(a > b || std::isnan(a) ? a : b)},
    {Op::min, "min", 2, 3, numbers, "({0} < {1}) | ({0} != {0}) ? {0} : {1}",
     HOST(a < b || std::isnan(a) ? a : b)},
    {Op::fmax, "fmax", 2, 3, reals, "({0} > {1}) | ({1} != {1}) ? {0} : {1}",
     HOST(a > b || std::isnan(b) ? a : b)},
    {Op::fmin, "fmin", 2, 3, reals, "({0} < {1}) | ({1} != {1}) ? {0} : {1}",
     HOST(a < b || std::isnan(b) ? a : b)},
    {Op::less, "less", 2, 1, comparison, "{0} < {1}", HOST(a < b)},
    {Op::less_equal, "less_equal", 2, 1, comparison, "{0} <= {1}", HOST(a <= b)},
    {Op::equal, "equal", 2, 1, comparison, "{0} == {1}", HOST(a == b)},
    {Op::not_equal, "not_equal", 2, 1, comparison, "{0} != {1}", HOST(a != b)},
    {Op::select, "select", 3, 1, selection, "{0} ? {1} : {2}", HOST(a != 0 ? b : c)},
    {Op::copy, "copy", 1, 0, reals, "{0}", HOST(a), keeps_non_finite},
    {Op::store, "store", 1, 0, reals, "{0}", HOST(a), keeps_non_finite},
    // The OpenCL C of a conversion depends on both types, so the generator writes it.
    {Op::convert, "convert", 1, 0, conversion, "", HOST(a)},
    // A format's `Codec` computes this on the host, and the generator writes it for a device.
    {Op::quantize, "quantize", 1, 3, reals},
    {Op::abs, "abs", 1, 1, reals, "fabs({0})", HOST(std::fabs(a)), keeps_non_finite},
    {Op::copysign, "copysign", 2, 1, reals, "copysign({0}, {1})", HOST(std::copysign(a, b))},
    LIBRARY(floor, 2, none),
    LIBRARY(ceil, 2, none),
    {Op::round, "round", 1, 2, reals, "rint({0})", HOST(std::nearbyint(a))},
    LIBRARY(sqrt, 10, none),
    LIBRARY(exp, 15, approximate),
    LIBRARY(log, 25, approximate),
    LIBRARY(sin, 30, approximate | mixes_lanes),
    LIBRARY(cos, 30, approximate | mixes_lanes),
    LIBRARY(tan, 40, approximate | mixes_lanes),
    LIBRARY(asin, 30, approximate),
    LIBRARY(acos, 30, approximate),
    LIBRARY(atan, 30, approximate),
    LIBRARY(sinh, 30, approximate),
    LIBRARY(cosh, 30, approximate),
    LIBRARY(tanh, 25, approximate),
    LIBRARY(asinh, 50, approximate | mixes_lanes),
    LIBRARY(acosh, 50, approximate | mixes_lanes),
    LIBRARY(atanh, 40, approximate | mixes_lanes),
    LIBRARY(cbrt, 30, approximate | mixes_lanes),
    LIBRARY(exp2, 15, approximate | mixes_lanes),
    LIBRARY(expm1, 25, approximate | mixes_lanes),
    LIBRARY(log2, 25, approximate | mixes_lanes),
    LIBRARY(log10, 25, approximate | mixes_lanes),
    LIBRARY(log1p, 30, approximate | mixes_lanes),
    LIBRARY(erf, 30, approximate),
});

#undef LIBRARY
#undef HOST

constexpr bool rows_follow_the_enum() {
  for (std::size_t row = 0; row < operations.size(); ++row) {
    if (static_cast<std::size_t>(operations[row].op) != row) return false;
  }
  return true;
}
static_assert(rows_follow_the_enum());

}  // namespace

const OpInfo& info_of(Op op) { return operations.at(static_cast<std::size_t>(op)); }

double apply(Op op, Type type, double a, double b, double c) {
  // Rounding twice, through double, is harmless for + - * / and sqrt, but not for fma.
  if (op == Op::fma && type == Type::f32) {
    return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
  }
  return convert(info_of(op).host(a, b, c), type);
}

double identity_of(Op combiner) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (combiner == Op::add) return 0;
  if (combiner == Op::multiply) return 1;
  return combiner == Op::max ? -infinity : infinity;
}

}  // namespace pinion::ir
