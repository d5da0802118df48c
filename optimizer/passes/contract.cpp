#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

namespace {

/// Adds the line of a product to the place of the sum that takes it in: "model.pin:4,3".
void absorb(std::string& place, const std::string& of_product) {
  const std::size_t line_at = of_product.rfind(':') + 1;
  if (line_at > 0 && place != of_product && place.starts_with(of_product.substr(0, line_at)))
    place += ',' + of_product.substr(line_at);
}

}  // namespace

Computation contract(const Computation& computation) {
  return rewrite(
      computation, [&](ir::Graph& into, NodeId id, const NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& sum = computation.graph[id];
        if ((sum.op != Op::add && sum.op != Op::subtract) || !is_real(sum.type))
          return std::nullopt;
        const ir::Node& left = into[in[0]];
        const ir::Node& right = into[in[1]];
        // x*y - y*x must stay exactly 0.
        if (left.op == right.op && std::ranges::is_permutation(left.operands, right.operands))
          return std::nullopt;

        // A product that changes less often than the sum, or has fewer axes, is better computed
        // apart.
        const auto joins = [&](const ir::Node& term) {
          return term.op == Op::multiply && term.varies() == sum.varies() &&
                 term.shape == sum.shape;
        };
        const auto with_sign = [&](NodeId term) {
          return sum.op == Op::add ? term : into.scalar(Op::negate, {term});
        };
        if (!joins(left) && !joins(right)) return std::nullopt;
        absorb(into.current_debug_info().place, into.debug_info(in[joins(right) ? 1 : 0]).place);
        if (joins(right))
          return into.scalar(Op::fma, {with_sign(right.operands[0]), right.operands[1], in[0]});
        return into.scalar(Op::fma, {left.operands[0], left.operands[1], with_sign(in[1])});
      });
}

}  // namespace pinion::optimizer
