#include "core/ir/op.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace pinion::ir {
namespace {

#define HOST(expression)                                                                \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) { \
    return static_cast<double>(expression);                                             \
  }
#define LIBRARY(name, cost) \
  ScalarOp { Op::name, #name, #name "({0})", HOST(std::name(a)), cost }

constexpr std::array scalar_ops{
    ScalarOp{Op::add, "add", "{0} + {1}", HOST(a + b), 1},
    ScalarOp{Op::subtract, "subtract", "{0} - {1}", HOST(a - b), 1},
    ScalarOp{Op::multiply, "multiply", "{0} * {1}", HOST((a * b)), 1},
    ScalarOp{Op::divide, "divide", "{0} / {1}", HOST(a / b), 10},
    ScalarOp{Op::fma, "fma", "fma({0}, {1}, {2})", HOST(std::fma(a, b, c)), 1},
    ScalarOp{Op::negate, "negate", "-{0}", HOST(-a), 0},
    ScalarOp{Op::modulo, "modulo", "fmod({0}, {1})", HOST(std::fmod(a, b)), 40},
    ScalarOp{Op::pow, "pow", "pow({0}, {1})", HOST(std::pow(a, b)), 70},
    ScalarOp{Op::atan2, "atan2", "atan2({0}, {1})", HOST(std::atan2(a, b)), 45},
    // OpenCL's own max and min are undefined for NaN and infinity.
    ScalarOp{Op::max, "max", "({0} > {1}) | ({0} != {0}) ? {0} : {1}",
             HOST(a > b || std::isnan(a) ? a : b), 3},
    ScalarOp{Op::min, "min", "({0} < {1}) | ({0} != {0}) ? {0} : {1}",
             HOST(a < b || std::isnan(a) ? a : b), 3},
    ScalarOp{Op::fmax, "fmax", "({0} > {1}) | ({1} != {1}) ? {0} : {1}",
             HOST(a > b || std::isnan(b) ? a : b), 3},
    ScalarOp{Op::fmin, "fmin", "({0} < {1}) | ({1} != {1}) ? {0} : {1}",
             HOST(a < b || std::isnan(b) ? a : b), 3},
    ScalarOp{Op::less, "less", "{0} < {1}", HOST(a < b), 1},
    ScalarOp{Op::less_equal, "less_equal", "{0} <= {1}", HOST(a <= b), 1},
    ScalarOp{Op::equal, "equal", "{0} == {1}", HOST(a == b), 1},
    ScalarOp{Op::not_equal, "not_equal", "{0} != {1}", HOST(a != b), 1},
    ScalarOp{Op::select, "select", "{0} ? {1} : {2}", HOST(a != 0 ? b : c), 1},
    ScalarOp{Op::copy, "copy", "{0}", HOST(a), 0},
    ScalarOp{Op::store, "store", "{0}", HOST(a), 0},
    ScalarOp{Op::abs, "abs", "fabs({0})", HOST(std::fabs(a)), 1},
    ScalarOp{Op::copysign, "copysign", "copysign({0}, {1})", HOST(std::copysign(a, b)), 1},
    LIBRARY(floor, 2),
    LIBRARY(ceil, 2),
    ScalarOp{Op::round, "round", "rint({0})", HOST(std::nearbyint(a)), 2},
    LIBRARY(sqrt, 10),
    LIBRARY(exp, 15),
    LIBRARY(log, 25),
    LIBRARY(sin, 30),
    LIBRARY(cos, 30),
    LIBRARY(tan, 40),
    LIBRARY(asin, 30),
    LIBRARY(acos, 30),
    LIBRARY(atan, 30),
    LIBRARY(sinh, 30),
    LIBRARY(cosh, 30),
    LIBRARY(tanh, 25),
    LIBRARY(erf, 30),
};

#undef LIBRARY
#undef HOST

constexpr std::size_t row_of(Op op) {
  return static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::add);
}

constexpr bool rows_follow_the_enum() {
  for (std::size_t row = 0; row < scalar_ops.size(); ++row) {
    if (row_of(scalar_ops[row].op) != row) return false;
  }
  return true;
}
static_assert(rows_follow_the_enum());

}  // namespace

const ScalarOp& scalar_op(Op op) { return scalar_ops.at(row_of(op)); }

std::string_view name_of(Op op) {
  constexpr std::array structural{"constant", "table",  "input",  "time",  "coordinate",
                                  "before",   "beyond", "random", "load",  "lookup",
                                  "fold",     "reduce", "call",   "choice"};
  return is_scalar_op(op) ? scalar_op(op).name : structural.at(static_cast<std::size_t>(op));
}

double round_to(Precision precision, double value) {
  return precision == Precision::f32 ? static_cast<float>(value) : value;
}

double apply(Op op, Precision precision, double a, double b, double c) {
  // Rounding twice, through double, is harmless for + - * / and sqrt, but not for fma.
  if (op == Op::fma && precision == Precision::f32) {
    return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
  }
  return round_to(precision, scalar_op(op).host(a, b, c));
}

double identity_of(Op combiner) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (combiner == Op::add) return 0;
  return combiner == Op::max ? -infinity : infinity;
}

}  // namespace pinion::ir
