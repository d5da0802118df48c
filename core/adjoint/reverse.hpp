// Reverse mode: from the cotangents of a computation's roots to those of its inputs.
#pragma once

#include <map>

#include "core/adjoint/dependence.hpp"
#include "core/adjoint/term.hpp"

namespace pinion::adjoint {

struct Settings;

/// Cotangents by the place of an operand or a result, or by input slot. One that is absent is zero.
using Cotangents = std::map<std::uint32_t, Term>;

/// Returns the cotangents of those operands of a loop that are `wanted`, given those of its
/// results.
using LoopRule = Cotangents (*)(Term result, const Cotangents& results, const Slots& wanted,
                                const Settings& settings);

struct Settings {
  Precision precision = Precision::f32;
  /// Whether a cotangent of 0 must stay 0 in a product with a NaN or an infinity.
  bool guards_products = false;
  /// It is passed in because a loop's rule differentiates the body in turn.
  LoopRule loop_rule = nullptr;
};

/// Which nodes that never change between steps collect their cotangents, and pass nothing on.
enum class Deferral : std::uint8_t { none, inputs, all };

/// What one step adds to the cotangent of a node that is the same at every step. The terms of a
/// node without axes may have any one shape, and are still to be summed over it.
struct DeferredTerms {
  NodeId node;
  Terms terms;
};

/// Adds the nodes of the derivative to a copy of a computation.
class ReversePass {
 public:
  ReversePass(ir::Computation computation, Slots wanted, const Settings& settings,
              Deferral deferral);

  ir::Graph& graph() { return computation_.graph; }
  /// Makes an input slot the cotangent of a root.
  void seed(std::size_t root, std::uint32_t slot);
  /// Returns the cotangents of the wanted slots, except those that are deferred.
  Cotangents run();
  const std::vector<DeferredTerms>& deferred() const { return deferred_; }

 private:
  bool is_active(NodeId id) const { return intersect(dependence_[id], wanted_); }
  void add(Term target, Term term);
  /// Returns a node's terms by their shapes, and forgets them.
  std::map<Shape, Terms> take_terms(NodeId id);
  std::optional<Term> take_cotangent(NodeId id);
  void defer(NodeId id);
  void pass_on(Term y, Term g);
  void pass_through_scalar(Term y, Term g);
  void pass_through_call(Term y, const Cotangents& results);
  void apply_rule(Term y, const Cotangents& results);
  void limit_deferred_grids();

  ir::Computation computation_;
  Slots wanted_;
  Settings settings_;
  Deferral deferral_;
  std::vector<Slots> dependence_ = find_dependence(computation_);
  std::vector<bool> is_fold_term_ = std::vector<bool>(computation_.graph.size());
  std::map<NodeId, Terms> terms_;
  std::vector<DeferredTerms> deferred_;
};

/// A computation whose root k is the cotangent of the input `slots[k]` of another.
struct Pulled {
  ir::Computation values;
  std::vector<std::uint32_t> slots;

  /// Copies the cotangents into another graph.
  Cotangents copy_into(ir::Graph& graph, const ir::Substitution& substitution) const;
};

/// Differentiates a computation. `seeds` has, for some roots, a new slot for the cotangent.
Pulled pull_back(ir::Computation computation, const std::map<std::size_t, std::uint32_t>& seeds,
                 const Slots& wanted, const Settings& settings);

/// Adds a term to a cotangent.
void add_to(Cotangents& cotangents, std::uint32_t place, Term term);

}  // namespace pinion::adjoint
