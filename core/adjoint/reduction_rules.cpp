#include "core/adjoint/reduction_rules.hpp"

#include <cmath>

namespace pinion::adjoint {
namespace {

/// Repeats a node with the shape of a reduction over the shape of the reduction's operand.
Term repeated(Term reduction, Term x) {
  const Shape& whole = reduction.operand(0).shape();
  const auto* tree = std::get_if<ir::Reduce>(&reduction.node().payload);
  const auto last = static_cast<std::ptrdiff_t>(tree != nullptr ? tree->kept_last : 0);
  ir::Indices indices = ir::identity_indices(whole);
  indices.erase(indices.begin() + std::ssize(reduction.shape()) - last, indices.end() - last);
  return x.load(indices, whole);
}

/// Combines other terms over the axes of a reduction, and repeats the result over them.
Term combined_like(Term reduction, Op combiner, Term terms) {
  ir::Node node = reduction.node();
  node.operands = {terms.id()};
  if (auto* tree = std::get_if<ir::Reduce>(&node.payload)) tree->combiner = combiner;
  if (auto* fold = std::get_if<ir::Fold>(&node.payload)) fold->combiner = combiner;
  return repeated(reduction, terms.with(terms.graph().add(std::move(node))));
}

}  // namespace

Term reduction_cotangent(Term y, Term g) {
  const ir::Node& node = y.node();
  const Op combiner =
      node.op == Op::fold ? node.as<ir::Fold>().combiner : node.as<ir::Reduce>().combiner;
  const Term x = y.operand(0);
  const Term each = repeated(y, g);
  if (combiner == Op::add) return each;
  if (combiner != Op::multiply) {
    const Term is_extreme = equals(x, repeated(y, y));
    return select(is_extreme, each / combined_like(y, Op::add, is_extreme.real()), 0);
  }
  // A factor's derivative is the product of the others, which a division by 0 would not give.
  const Term nonzero = select(is_zero(x), 1, x);
  const Term other_zeros = combined_like(y, Op::add, is_zero(x).real()) - is_zero(x).real();
  return select(is_zero(other_zeros), each * (combined_like(y, Op::multiply, nonzero) / nonzero),
                0);
}

Term median_cotangent(Term y, Term g) {
  const Term x = y.operand(0);
  if (x.node().is_uniform()) return g;
  const auto all = [&](Op combiner, Term terms) {
    return x.with(x.graph().reduce(terms.id(), 0, combiner));
  };
  const auto half_for = [&](Term middle) {
    return select(equals(x, middle), 0.5 * g / all(Op::add, equals(x, middle).real()), 0);
  };
  return half_for(all(Op::max, select(x <= y, x, -INFINITY))) +
         half_for(all(Op::min, select(y <= x, x, INFINITY)));
}

}  // namespace pinion::adjoint
