#include <algorithm>
#include <array>
#include <cmath>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;
using Simpler = std::optional<NodeId>;

class Simplifier {
 public:
  Simplifier(ir::Graph& graph, Precision precision) : graph_(graph), precision_(precision) {}

  Simpler scalar(Op op, const NodeIds& in) {
    if (std::ranges::all_of(in, [&](NodeId id) { return graph_[id].op == Op::constant; })) {
      std::array<double, 3> values{};
      std::ranges::transform(in, values.begin(), [&](NodeId id) { return graph_[id].value; });
      return constant(ir::apply(op, precision_, values[0], values[1], values[2]));
    }
    switch (op) {
      case Op::add: return sum(in[0], in[1]);
      case Op::subtract: return is(in[1], 0.0) ? Simpler(in[0]) : std::nullopt;
      case Op::multiply:
        return graph_[in[0]].op == Op::constant ? scaled(in[1], in[0]) : scaled(in[0], in[1]);
      case Op::divide: return quotient(in[0], in[1]);
      case Op::negate:
        return graph_[in[0]].op == Op::negate ? Simpler(graph_[in[0]].operands[0]) : std::nullopt;
      case Op::pow: return power(in[0], in[1]);
      case Op::select: return selection(in[0], in[1], in[2]);
      default: return std::nullopt;
    }
  }

  /// One element of a table.
  Simpler element(const ir::Node& load, NodeId source) {
    if (graph_[source].op != Op::table || !load.is_uniform()) return std::nullopt;
    std::int64_t offset = 0;
    for (const ir::Index& index : load.indices) offset = offset * index.extent + index.offset;
    return constant((*graph_.table_of(source))[offset]);
  }

  NodeId constant(double value) { return graph_.constant(ir::round_to(precision_, value)); }

 private:
  bool is(NodeId id, double value) const {
    const ir::Node& node = graph_[id];
    return node.op == Op::constant && node.value == value &&
           std::signbit(node.value) == std::signbit(value);
  }

  Simpler sum(NodeId a, NodeId b) const {
    if (is(b, -0.0)) return a;
    return is(a, -0.0) ? Simpler(b) : std::nullopt;
  }

  Simpler scaled(NodeId x, NodeId factor) {
    if (is(factor, 1)) return x;
    return is(factor, -1) ? Simpler(graph_.scalar(Op::negate, {x})) : std::nullopt;
  }

  /// Only a power of two has an exact reciprocal.
  Simpler quotient(NodeId x, NodeId divisor) {
    int exponent = 0;
    const ir::Node& node = graph_[divisor];
    if (node.op != Op::constant || std::abs(std::frexp(node.value, &exponent)) != 0.5 ||
        std::abs(exponent) > 100) {
      return std::nullopt;
    }
    const NodeId factor = constant(1 / node.value);
    const Simpler simpler = scaled(x, factor);
    return simpler ? *simpler : graph_.scalar(Op::multiply, {x, factor});
  }

  /// A few multiplications are as accurate as OpenCL's `pow` has to be, and far quicker.
  Simpler power(NodeId x, NodeId exponent) {
    const double p = graph_[exponent].value;
    if (graph_[exponent].op != Op::constant || p != std::floor(p) || p < -1 || p > 8)
      return std::nullopt;
    if (p <= 0) return p == 0 ? constant(1) : graph_.scalar(Op::divide, {constant(1), x});
    Simpler product;
    for (auto bits = static_cast<unsigned>(p); bits != 0; bits /= 2) {
      if (bits % 2 == 1) product = product ? graph_.scalar(Op::multiply, {*product, x}) : x;
      x = graph_.scalar(Op::multiply, {x, x});
    }
    return product;
  }

  Simpler selection(NodeId condition, NodeId a, NodeId b) const {
    if (graph_[condition].op == Op::constant) return graph_[condition].value != 0 ? a : b;
    return a == b ? Simpler(a) : std::nullopt;
  }

  ir::Graph& graph_;
  Precision precision_;
};

}  // namespace

Computation simplify(const Computation& computation, Precision precision) {
  return rewrite(computation, [&](ir::Graph& into, NodeId id, const NodeIds& operands) {
    const ir::Node& node = computation.graph[id];
    Simplifier simplifier(into, precision);
    Simpler simpler;
    if (node.op == Op::constant) simpler = simplifier.constant(node.value);
    if (node.op == Op::load) simpler = simplifier.element(node, operands[0]);
    if (ir::is_scalar_op(node.op)) simpler = simplifier.scalar(node.op, operands);
    return simpler ? Simpler(into.broadcast(*simpler, node.shape)) : std::nullopt;
  });
}

}  // namespace pinion::optimizer
