#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

Computation contract(const Computation& computation) {
  return rewrite(
      computation, [&](ir::Graph& into, NodeId id, const NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& sum = computation.graph[id];
        if (sum.op != Op::add && sum.op != Op::subtract) return std::nullopt;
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
        if (joins(right))
          return into.scalar(Op::fma, {with_sign(right.operands[0]), right.operands[1], in[0]});
        if (joins(left))
          return into.scalar(Op::fma, {left.operands[0], left.operands[1], with_sign(in[1])});
        return std::nullopt;
      });
}

}  // namespace pinion::optimizer
