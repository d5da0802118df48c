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

/// Simplifies one node, whose type is `type`.
class Simplifier {
 public:
  Simplifier(ir::Graph& graph, ir::Type type) : graph_(graph), type_(type) {}

  Simpler scalar(Op op, const NodeIds& in) {
    if (std::ranges::all_of(in, [&](NodeId id) { return graph_[id].op == Op::constant; })) {
      std::array<double, 3> values{};
      std::ranges::transform(in, values.begin(), [&](NodeId id) { return *value_of(id); });
      return constant(ir::apply(op, type_, values[0], values[1], values[2]));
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

  Simpler rounded(NodeId x, const NumberFormat& format) {
    const std::optional<double> value = value_of(x);
    return value ? constant(Codec(format, precision_of(type_)).round(*value))
                 : graph_.quantize(x, format);
  }

  /// Folds a load of one element of a table.
  Simpler element(const ir::Node& load, NodeId source) {
    if (graph_[source].op != Op::table || !load.is_uniform()) return std::nullopt;
    std::int64_t offset = 0;
    for (const ir::Index& index : load.indices()) offset = offset * index.extent + index.offset;
    const Shape& shape = graph_[source].shape;
    const Box cell = Box::cell(position_at(offset, shape));
    return constant(graph_.table_of(source)->in_box(shape, cell)[0]);
  }

  NodeId constant(double value) { return graph_.constant(ir::convert(value, type_), type_); }

 private:
  std::optional<double> value_of(NodeId id) const {
    const auto* constant = std::get_if<ir::Constant>(&graph_[id].payload);
    return constant != nullptr ? std::optional(constant->value) : std::nullopt;
  }

  /// Whether a node is this constant, with the same sign if it is zero.
  bool is(NodeId id, double value) const {
    return graph_[id].payload == ir::Payload(ir::Constant{value});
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
    const std::optional<double> value = value_of(divisor);
    if (!value || std::abs(std::frexp(*value, &exponent)) != 0.5 || std::abs(exponent) > 100) {
      return std::nullopt;
    }
    const NodeId factor = constant(1 / *value);
    const Simpler simpler = scaled(x, factor);
    return simpler ? *simpler : graph_.scalar(Op::multiply, {x, factor});
  }

  /// A few multiplications are as accurate as OpenCL's `pow` has to be, and far quicker.
  Simpler power(NodeId x, NodeId exponent) {
    if (!value_of(exponent)) return std::nullopt;
    const double p = *value_of(exponent);
    if (p != std::floor(p) || p < -1 || p > 8) return std::nullopt;
    if (p <= 0) return p == 0 ? constant(1) : graph_.scalar(Op::divide, {constant(1), x});
    Simpler product;
    for (auto bits = static_cast<unsigned>(p); bits != 0; bits /= 2) {
      if (bits % 2 == 1) product = product ? graph_.scalar(Op::multiply, {*product, x}) : x;
      x = graph_.scalar(Op::multiply, {x, x});
    }
    return product;
  }

  Simpler selection(NodeId condition, NodeId a, NodeId b) const {
    if (const std::optional<double> holds = value_of(condition)) return *holds != 0 ? a : b;
    return a == b ? Simpler(a) : std::nullopt;
  }

  ir::Graph& graph_;
  ir::Type type_;
};

}  // namespace

Computation simplify(const Computation& computation) {
  return rewrite(computation, [&](ir::Graph& into, NodeId id, const NodeIds& operands) {
    const ir::Node& node = computation.graph[id];
    Simplifier simplifier(into, node.type);
    Simpler simpler;
    if (node.op == Op::constant) simpler = simplifier.constant(node.as<ir::Constant>().value);
    if (node.op == Op::load) simpler = simplifier.element(node, operands[0]);
    if (ir::is_scalar_op(node.op))
      simpler = node.op == Op::quantize ? simplifier.rounded(operands[0], node.format)
                                        : simplifier.scalar(node.op, operands);
    return simpler ? Simpler(into.broadcast(*simpler, node.shape)) : std::nullopt;
  });
}

}  // namespace pinion::optimizer
