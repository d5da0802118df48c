#include "core/adjoint/reverse.hpp"

#include <numeric>
#include <ranges>

#include "core/adjoint/lookup_rules.hpp"
#include "core/adjoint/reduction_rules.hpp"
#include "core/adjoint/scalar_rules.hpp"
#include "core/adjoint/scatter.hpp"
#include "core/adjoint/transpose.hpp"
#include "core/support/messages.hpp"

namespace pinion::adjoint {
namespace {

Term sum_of(const Terms& terms) {
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0]);
}

Term over_all_cells(Term terms, bool is_fold_term = false) {
  return transpose_load({}, {}, terms, is_fold_term);
}

/// Returns the method of a `choice` to differentiate. The calls of the faster ones have no rules,
/// so this depends only on the circuit and its precision.
std::size_t method_for(const ir::Node& node, Precision precision) {
  const auto& choice = node.as<ir::Choice>();
  switch (choice.method) {
    case ir::Method::separable_filter:
      return choice.figure <= (precision == Precision::f32 ? 0x1p-22 : 0x1p-50) ? 1 : 0;
    case ir::Method::fourier_filter:
      return choice.figure >= 300 &&
                     choice.figure * static_cast<double>(element_count(node.shape)) >= 0x1p23
                 ? 1
                 : 0;
    case ir::Method::merged_projection:
    case ir::Method::merged_back_projection:
    case ir::Method::merged_filter_adjoint: return 1;
    default: return 0;
  }
}

/// The adjoint of a Fourier transform is the same transform between two conjugations.
Term fourier_cotangent(Term y, Term g) {
  ir::Graph& graph = y.graph();
  const Term is_imaginary =
      g.with(graph.position(Op::coordinate, ir::unravelled({2}, g.shape())[0], g.shape()))
          .as(ir::Type::boolean);
  const NodeId conjugate = select(is_imaginary, -g, g).id();
  const Term spectrum =
      g.with(graph.call(std::make_shared<const ir::Call>(graph.call_of(y.id())), {conjugate})[0]);
  return select(is_imaginary, -spectrum, spectrum);
}

Term update_cotangent(Term y, bool of_patch, Term g) {
  const auto& where = y.node().as<ir::Update>();
  const Shape& counts = y.operand(1).shape();
  if (!of_patch) return g.with(g.graph().update(g.id(), g.number(0, counts).id(), where));
  ir::Indices indices = ir::identity_indices(y.shape());
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    indices[axis].scales[axis] = where.steps[axis];
    indices[axis].offset = where.origin[axis];
  }
  return g.load(indices, counts);
}

}  // namespace

void add_to(Cotangents& cotangents, std::uint32_t place, Term term) {
  const auto [known, is_new] = cotangents.try_emplace(place, term);
  if (!is_new) known->second = known->second + term;
}

ReversePass::ReversePass(ir::Computation computation, Slots wanted, const Settings& settings,
                         Deferral deferral)
    : computation_(std::move(computation)),
      wanted_(std::move(wanted)),
      settings_(settings),
      deferral_(deferral) {
  for (NodeId id : needed_by(graph(), computation_.roots)) {
    if (graph()[id].op != Op::fold) continue;
    for (NodeId part : fold_body(graph(), graph()[id])) is_fold_term_[part] = true;
  }
}

void ReversePass::seed(std::size_t root, std::uint32_t slot) {
  const Term value(graph(), computation_.roots[root]);
  add(value, value.with(graph().input(slot, ir::field_element, value.shape(),
                                      ir::Variability::each_step)));
}

void ReversePass::add(Term target, Term term) {
  if (is_active(target.id()) && !term.is(0)) terms_[target.id()].push_back(term);
}

std::map<Shape, Terms> ReversePass::take_terms(NodeId id) {
  std::map<Shape, Terms> by_shape;
  for (const Term& term : std::exchange(terms_[id], {})) by_shape[term.shape()].push_back(term);
  return by_shape;
}

std::optional<Term> ReversePass::take_cotangent(NodeId id) {
  Terms sums;
  for (const auto& [shape, terms] : take_terms(id))
    sums.push_back(shape == graph()[id].shape ? sum_of(terms) : over_all_cells(sum_of(terms)));
  return sums.empty() ? std::nullopt : std::optional(sum_of(sums));
}

void ReversePass::defer(NodeId id) {
  for (auto& [shape, terms] : take_terms(id)) deferred_.push_back({id, std::move(terms)});
}

/// A sum over the grid at each step would end a launch, but each sum that is put off needs a grid.
void ReversePass::limit_deferred_grids() {
  constexpr std::ptrdiff_t max_grids = 12;
  const auto is_grid = [&](const DeferredTerms& one) {
    return one.terms[0].shape() != graph()[one.node].shape;
  };
  if (std::ranges::count_if(deferred_, is_grid) <= max_grids) return;
  for (DeferredTerms& one : deferred_) {
    if (is_grid(one)) one.terms = {over_all_cells(sum_of(one.terms))};
  }
}

Cotangents ReversePass::run() {
  const NodeIds order = needed_by(graph(), computation_.roots);
  // The results of a call are differentiated together, once the last of them has been reached.
  using Use = std::pair<std::uint32_t, NodeIds>;
  const auto use_of = [&](NodeId id) {
    return Use{graph()[id].as<ir::CallResult>().call, graph()[id].operands};
  };
  std::map<Use, std::pair<int, Cotangents>> calls;
  for (NodeId id : order) {
    if (graph()[id].op == Op::call) ++calls[use_of(id)].first;
  }
  Cotangents inputs;
  for (NodeId id : order | std::views::reverse) {
    const Term y(graph(), id);
    const ir::Node& node = y.node();
    graph().current_debug_info().place = graph().debug_info(id).place;
    if (!node.varies() && !is_fold_term_[id] &&
        (deferral_ == Deferral::all || (deferral_ == Deferral::inputs && node.op == Op::input)))
      defer(id);
    const std::optional<Term> g = take_cotangent(id);
    if (node.op == Op::call) {
      auto& [remaining, results] = calls.at(use_of(id));
      if (g) results.emplace(node.as<ir::CallResult>().output, *g);
      if (--remaining == 0 && !results.empty()) pass_through_call(y, results);
    } else if (g && node.op == Op::input) {
      add_to(inputs, node.as<ir::Input>().slot, *g);
    } else if (g) {
      pass_on(y, *g);
    }
  }
  limit_deferred_grids();
  return inputs;
}

void ReversePass::pass_on(Term y, Term g) {
  const ir::Node& node = y.node();
  const Term source = y.operand(0);
  switch (node.op) {
    case Op::load:
      return add(source, node.is_reshape() ? g.reshape(source.shape())
                                           : transpose_load(node.indices(), source.shape(), g,
                                                            is_fold_term_[y.id()]));
    case Op::lookup: return add(source, lookup_cotangent(y, g, is_fold_term_[y.id()]));
    case Op::fold:
    case Op::reduce: return add(source, reduction_cotangent(y, g));
    case Op::choice: return add(y.operand(method_for(node, settings_.precision)), g);
    case Op::update:
    case Op::place:
      for (const bool of_patch : {false, true})
        add(y.operand(of_patch ? 1 : 0),
            (node.op == Op::update ? update_cotangent : place_cotangent)(y, of_patch, g));
      return;
    default: return pass_through_scalar(y, g);
  }
}

void ReversePass::pass_through_scalar(Term y, Term g) {
  const std::optional<std::size_t> branch = fixed_branch(graph(), y.node());
  for (std::size_t place = 0; place < y.node().operands.size(); ++place) {
    const Term x = y.operand(place);
    if (!is_active(x.id()) || !has_derivative(graph(), y.node(), place) ||
        branch.value_or(place) != place)
      continue;
    const Term term = branch ? g : scalar_cotangent(y, place, g, settings_.guards_products);
    add(x, is_fold_term_[y.id()] && x.node().is_uniform() ? over_all_cells(term, true) : term);
  }
}

void ReversePass::pass_through_call(Term y, const Cotangents& results) {
  const ir::Call& call = graph().call_of(y.id());
  if (call.gradient_rule() != nullptr) return apply_rule(y, results);
  if (call.loop() != nullptr) {
    Slots active;
    for (std::uint32_t place = 0; place < y.node().operands.size(); ++place) {
      if (is_active(y.operand(place).id())) active.insert(place);
    }
    for (const auto& [place, term] : settings_.loop_rule(y, results, active, settings_))
      add(y.operand(place), term);
    return;
  }
  for (const auto& [output, g] : results) {
    if (std::holds_alternative<ir::Fourier>(call.what)) {
      add(y.operand(0), fourier_cotangent(y, g));
    } else if (std::holds_alternative<ir::Median>(call.what)) {
      add(y.operand(0), median_cotangent(y, g));
    } else if (std::holds_alternative<ir::Accumulate>(call.what)) {
      const std::size_t place = call.outputs[0].shape.size() + output;
      add(y.operand(place), gather_for_scatter(y, place, g));
    } else {
      const std::string& place = graph().debug_info(y.id()).place;
      reject(
          "{}the gradient passes through the {} operator '{}', which has no derivative; give it "
          "one with with_gradient, or cut the path with stop_gradient",
          place.empty() ? "" : place + ": ", call.on_host() != nullptr ? "CPU" : "GPU", call.name);
    }
  }
}

void ReversePass::apply_rule(Term y, const Cotangents& results) {
  const auto [values, inputs] = *graph().rule_of(y.id());
  const NodeIds& operands = y.node().operands;
  std::map<NodeId, NodeId> replaced;
  for (std::uint32_t k = 0; k < values; ++k) {
    const Term stand_in = y.operand(values + k);
    replaced[stand_in.id()] =
        (results.contains(k) ? results.at(k) : y.number(0, stand_in.shape())).id();
  }
  // No node from before the first stand-in can depend on one.
  const NodeId first = replaced.begin()->first;
  const auto is_known = [&](NodeId id) { return id < first || replaced.contains(id); };
  const auto known = [&](ir::Graph&, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    if (!is_known(id)) return std::nullopt;
    return id < first ? id : replaced.at(id);
  };
  for (std::uint32_t k = 0; k < inputs; ++k) {
    const Term input = y.operand(2 * values + k);
    if (!is_active(input.id())) continue;
    Term term = y.with(
        rewrite_into(graph(), graph(), {operands[2 * values + inputs + k]}, known, is_known)[0]);
    // In an ensemble, one of the two may have an axis of members that the other lacks.
    if (term.shape().size() > input.shape().size())
      term =
          transpose_load(ir::stretching(input.shape(), term.shape()), input.shape(), term, false);
    add(input, term.broadcast(input.shape()));
  }
}

Cotangents Pulled::copy_into(ir::Graph& graph, const ir::Substitution& substitution) const {
  Cotangents cotangents;
  for (auto slot = slots.begin();
       NodeId id : substitute(graph, values.graph, values.roots, substitution))
    cotangents.emplace(*slot++, Term(graph, id));
  return cotangents;
}

Pulled pull_back(ir::Computation computation, const std::map<std::size_t, std::uint32_t>& seeds,
                 const Slots& wanted, const Settings& settings) {
  ReversePass pass(std::move(computation), wanted, settings, Deferral::none);
  for (const auto& [root, slot] : seeds) pass.seed(root, slot);
  Pulled pulled;
  NodeIds roots;
  for (const auto& [slot, cotangent] : pass.run()) {
    pulled.slots.push_back(slot);
    roots.push_back(cotangent.id());
  }
  pulled.values.roots = rewrite_into(pulled.values.graph, pass.graph(), roots);
  return pulled;
}

}  // namespace pinion::adjoint
