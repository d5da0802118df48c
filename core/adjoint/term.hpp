// Arithmetic on nodes, so that derivatives can be written as formulas.
#pragma once

#include "core/ir/graph.hpp"

namespace pinion::adjoint {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// A node together with its graph.
class Term {
 public:
  Term(ir::Graph& graph, NodeId id) : graph_(&graph), id_(id) {}

  ir::Graph& graph() const { return *graph_; }
  NodeId id() const { return id_; }
  const ir::Node& node() const { return (*graph_)[id_]; }
  const Shape& shape() const { return node().shape; }
  Term operand(std::size_t place) const { return with(node().operands[place]); }

  /// Returns another node of the same graph.
  Term with(NodeId id) const { return {*graph_, id}; }
  /// Returns a real constant of the same graph.
  Term number(double value, const Shape& shape = {}) const {
    return with(graph_->constant(value, ir::field_element, shape));
  }
  Term as(ir::Type type) const { return with(graph_->convert(id_, type)); }
  Term real() const { return as(ir::field_element); }
  Term broadcast(const Shape& shape) const { return with(graph_->broadcast(id_, shape)); }
  Term reshape(const Shape& shape) const { return with(graph_->reshape(id_, shape)); }
  Term load(const ir::Indices& indices, const Shape& shape) const {
    return with(graph_->load(id_, indices, shape));
  }
  bool is(double value) const { return node().payload == ir::Payload(ir::Constant{value}); }

 private:
  ir::Graph* graph_;
  NodeId id_;
};

using Terms = std::vector<Term>;

inline Term compute(Op op, Term a) { return a.with(a.graph().scalar(op, {a.id()})); }
inline Term compute(Op op, Term a, Term b) {
  return a.with(a.graph().scalar(op, {a.id(), b.id()}));
}
inline Term select(Term condition, Term a, Term b) {
  return a.with(a.graph().scalar(Op::select, {condition.id(), a.id(), b.id()}));
}
inline Term select(Term condition, double a, Term b) { return select(condition, b.number(a), b); }
inline Term select(Term condition, Term a, double b) { return select(condition, a, a.number(b)); }

inline Term operator-(Term a) {
  return a.node().op == Op::negate ? a.operand(0) : compute(Op::negate, a);
}
inline Term operator+(Term a, Term b) {
  return b.node().op == Op::negate ? compute(Op::subtract, a, b.operand(0))
                                   : compute(Op::add, a, b);
}
inline Term operator-(Term a, Term b) { return compute(Op::subtract, a, b); }
inline Term operator*(Term a, Term b) { return compute(Op::multiply, a, b); }
inline Term operator/(Term a, Term b) { return compute(Op::divide, a, b); }
inline Term operator<(Term a, Term b) { return compute(Op::less, a, b); }
inline Term operator<=(Term a, Term b) { return compute(Op::less_equal, a, b); }

inline Term operator+(Term a, double b) { return a + a.number(b); }
inline Term operator-(Term a, double b) { return a - a.number(b); }
inline Term operator-(double a, Term b) { return b.number(a) - b; }
inline Term operator*(double a, Term b) { return b.number(a) * b; }
inline Term operator/(double a, Term b) { return b.number(a) / b; }
inline Term is_zero(Term a) { return compute(Op::equal, a, a.number(0)); }
inline Term equals(Term a, Term b) { return compute(Op::equal, a, b); }

/// Returns the position that an index gives each cell, in the graph of `sibling`.
inline Term coordinate(Term sibling, const ir::Index& index, const Shape& shape) {
  return sibling.with(sibling.graph().position(Op::coordinate, index, shape));
}

}  // namespace pinion::adjoint
