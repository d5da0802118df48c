#include "core/adjoint/scalar_rules.hpp"

#include <cmath>
#include <numbers>
#include <pinion/error.hpp>

namespace pinion::adjoint {
namespace {

Term product(Term g, Term factor, bool is_guarded) {
  const auto* constant = std::get_if<ir::Constant>(&factor.node().payload);
  if (!is_guarded || (constant != nullptr && std::isfinite(constant->value))) return g * factor;
  // One number is tested once for all cells, and can still be moved through a stencil.
  if (constant == nullptr && factor.node().is_uniform() && !g.node().is_uniform())
    return g * select(compute(Op::abs, factor) < g.number(INFINITY), factor, 0);
  // The product comes last, so that it can still fuse with a sum.
  return g * select(is_zero(g), 0, factor);
}

Term root_of(Term x) { return compute(Op::sqrt, x); }

Term is_nan(Term x) { return compute(Op::not_equal, x, x); }

/// Returns the derivative of a function of one real.
Term slope(Op op, Term x, Term y) {
  switch (op) {
    case Op::sqrt: return 0.5 / y;
    case Op::exp: return y;
    case Op::log: return 1 / x;
    case Op::sin: return compute(Op::cos, x);
    case Op::cos: return -compute(Op::sin, x);
    case Op::tan: return y * y + 1;
    case Op::asin: return 1 / root_of((1 - x) * (x + 1));
    case Op::acos: return -1 / root_of((1 - x) * (x + 1));
    case Op::atan: return 1 / (x * x + 1);
    case Op::sinh: return compute(Op::cosh, x);
    case Op::cosh: return compute(Op::sinh, x);
    case Op::tanh: return (1 - y) * (y + 1);
    case Op::asinh: return 1 / root_of(x * x + 1);
    case Op::acosh: return 1 / root_of((x - 1) * (x + 1));
    case Op::atanh: return 1 / ((1 - x) * (x + 1));
    case Op::cbrt: return 1 / (3 * (y * y));
    case Op::exp2: return std::numbers::ln2 * y;
    case Op::expm1: return y + 1;
    case Op::log2: return std::numbers::log2e / x;
    case Op::log10: return std::numbers::log10e / x;
    case Op::log1p: return 1 / (x + 1);
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * compute(Op::exp, -(x * x));
    default: throw Error(std::string(name_of(op)) + " has no derivative");
  }
}

/// Returns the derivative of a function of two reals that is neither linear nor a choice.
Term partial_slope(Term y, std::size_t place) {
  const Term a = y.operand(0);
  const Term b = y.operand(1);
  switch (y.node().op) {
    case Op::divide: return place == 0 ? 1 / b : -(y / b);
    case Op::modulo: return compute(Op::round, (y - a) / b);
    case Op::atan2: return (place == 0 ? b : -a) / (a * a + b * b);
    default:
      if (place == 1) return select(is_zero(a), 0, y * compute(Op::log, a));
      return b.is(2) ? b * a : select(is_zero(b), 0, b * compute(Op::pow, a, b - 1));
  }
}

}  // namespace

bool has_derivative(const ir::Graph& graph, const ir::Node& node, std::size_t place) {
  if (!is_real(node.type) || !is_real(graph[node.operands[place]].type)) return false;
  if (node.op == Op::copysign) return place == 0;
  return node.op != Op::floor && node.op != Op::ceil && node.op != Op::round;
}

Term scalar_cotangent(Term y, std::size_t place, Term g, bool guards_products) {
  const Op op = y.node().op;
  const Term x = y.operand(place);
  const auto other = [&] { return y.operand(1 - place); };
  const auto given_if = [&](Term holds, std::size_t chosen) {
    return place == chosen ? select(holds, g, 0) : select(holds, 0, g);
  };
  switch (op) {
    case Op::add:
    case Op::copy:
    case Op::store:
    case Op::quantize:
    case Op::convert: return g;
    case Op::subtract: return place == 0 ? g : -g;
    case Op::negate: return -g;
    case Op::multiply: return product(g, other(), guards_products);
    case Op::fma: return place == 2 ? g : product(g, other(), guards_products);
    case Op::select: return given_if(y.operand(0), 1);
    case Op::abs: return select(x < x.number(0), -g, g);
    case Op::copysign:
      return compute(Op::copysign, x.number(1), other()) * select(x < x.number(0), -g, g);
    case Op::max:
    case Op::min: return select(equals(x, y), select(equals(other(), y), 0.5 * g, g), 0);
    case Op::fmax:
    case Op::fmin: {
      const Term a = y.operand(0);
      const Term b = y.operand(1);
      return select(is_nan(b), place == 0 ? g : g.number(0),
                    given_if(op == Op::fmax ? b < a : a < b, 0));
    }
    case Op::modulo:
      if (place == 0) return g;
      [[fallthrough]];
    case Op::divide:
    case Op::atan2:
    case Op::pow: {
      const bool is_square = op == Op::pow && y.operand(1).is(2);
      return product(g, partial_slope(y, place), guards_products || !is_square);
    }
    default: return product(g, slope(op, x, y), true);
  }
}

}  // namespace pinion::adjoint
