// Simplifies a load until each index has one axis of the reader to itself. It splits axes that an
// index divides, and sums over those that no index needs.
#include "core/adjoint/transpose.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/adjoint/axis_transpose.hpp"
#include "core/adjoint/scatter.hpp"
#include "core/ir/cell_choice.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::adjoint {
namespace {

using ir::Edge;
using ir::Index;
using ir::Indices;
using Axes = std::vector<std::size_t>;

Axes axes_of(const Index& index) {
  Axes axes;
  for (std::size_t axis = 0; axis < index.scales.size(); ++axis) {
    if (index.scales[axis] != 0) axes.push_back(axis);
  }
  return axes;
}

/// Works like `ir::compose`, for outer indices whose divisions leave no remainder where it matters.
Index composed_exactly(Index inner, const Indices& outer, std::size_t rank) {
  std::int64_t common = 1;
  for (const std::size_t axis : axes_of(inner)) common = std::lcm(common, outer[axis].divisor);
  const Shape scales = std::exchange(inner.scales, Shape(rank));
  inner.offset *= common;
  inner.divisor *= common;
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    const std::int64_t factor = scales[axis] * (common / outer[axis].divisor);
    inner.offset += factor * outer[axis].offset;
    for (std::size_t k = 0; k < rank; ++k) inner.scales[k] += factor * outer[axis].scales[k];
  }
  return inner;
}

/// Returns an expression at other positions. Only the values that it loads need to be in memory.
Term moved(Term whole, const Indices& at, const Shape& shape) {
  ir::Graph& graph = whole.graph();
  const auto is_entered = [&](NodeId id) {
    const ir::Node& node = graph[id];
    return !node.is_uniform() && node.op != Op::store &&
           (ir::is_scalar_op(node.op) || node.op == Op::lookup);
  };
  std::unordered_map<NodeId, NodeId> made;
  for (NodeId id : needed_at_a_point(graph, {whole.id()}, std::not_fn(is_entered))) {
    ir::Node node = graph[id];
    Indices indices;
    for (const Index& index : node.any_indices())
      indices.push_back(composed_exactly(index, at, shape.size()));
    if (node.is_uniform()) {
      made[id] = id;
    } else if (is_entered(id)) {
      for (std::size_t k = node.whole_operands().size(); k < node.operands.size(); ++k)
        node.operands[k] = made.at(node.operands[k]);
      node.shape = shape;
      made[id] = graph.add(std::move(node));
    } else if (node.op == Op::load) {
      made[id] = graph.load(node.operands[0], indices, shape);
    } else {
      made[id] =
          indices.empty() ? graph.load(id, at, shape) : graph.position(node.op, indices[0], shape);
    }
  }
  return whole.with(made.at(whole.id())).broadcast(shape);
}

/// Sums over all but the first `kept` axes of some terms. A fold takes the leading ones of the
/// rest, and a tree takes as many of the last as give a device enough work.
Term sum_terms(const std::function<Term(const Axes&)>& terms_along, Axes kept, Axes summed,
               const Shape& reader) {
  constexpr std::int64_t enough_cells = 1 << 15;
  constexpr std::int64_t max_short_fold = 64;
  const auto cells = [&](const Axes& axes) {
    std::int64_t count = 1;
    for (const std::size_t axis : axes) count *= reader[axis];
    return count;
  };
  const std::size_t rank = kept.size();
  while (cells(summed) > max_short_fold && cells(kept) < enough_cells) {
    const auto longest = std::ranges::max_element(summed, std::less_equal{},
                                                  [&](std::size_t axis) { return reader[axis]; });
    kept.push_back(*longest);
    summed.erase(longest);
  }
  std::sort(kept.begin() + static_cast<std::ptrdiff_t>(rank), kept.end());
  Axes all = kept;
  all.insert(all.end(), summed.begin(), summed.end());
  Term sum = terms_along(all);
  if (!summed.empty()) {
    const Shape shape(sum.shape().begin(), sum.shape().begin() + std::ssize(kept));
    sum = sum.with(sum.graph().add({Op::fold, ir::field_element, shape, {sum.id()}, ir::Fold{}}));
  }
  return kept.size() > rank ? sum.with(sum.graph().reduce(sum.id(), rank, Op::add)) : sum;
}

class Transposer {
 public:
  Transposer(Indices indices, Term g, bool is_fold_term)
      : wanted_(std::move(indices)), g_(g), is_fold_term_(is_fold_term) {
    for (Index& index : wanted_) {
      for (std::size_t axis = 0; axis < reader_.size(); ++axis) {
        if (reader_[axis] == 1) index.scales[axis] = 0;
      }
      // An edge that is never crossed may as well be like the other, which shows whole periods.
      if (index.range(reader_).low >= 0) index.low = index.high;
      if (index.range(reader_).high < index.extent) index.high = index.low;
    }
  }

  /// Returns the cotangent in the shape that the indices' extents give.
  Term run(bool may_update) {
    while (std::ranges::any_of(wanted_, std::bind_front(&Transposer::split_for, this))) {
    }
    for (std::size_t k = 0; k < wanted_.size(); ++k) pivot(k);
    sum_unused_axes();
    for (std::size_t k = 0; k < wanted_.size(); ++k) merge_axes(k);
    const auto is_alone = [&](const Index& index) {
      return axes_of(index).size() <= 1 && owns_axes(index);
    };
    if (std::ranges::all_of(wanted_, is_alone)) {
      if (const std::optional<Term> result = transpose_axes(wanted_, g_, may_update))
        return *result;
    }
    return scattered();
  }

 private:
  std::ptrdiff_t users_of(std::size_t axis) const {
    return std::ranges::count_if(wanted_, [&](const Index& one) { return one.scales[axis] != 0; });
  }
  bool owns_axes(const Index& index) const {
    return std::ranges::all_of(axes_of(index), [&](std::size_t k) { return users_of(k) == 1; });
  }

  /// Replaces the reader's axes. `old` has the position on each present axis, over the new ones.
  void change_axes(const Indices& old, Shape reader) {
    reader_ = std::move(reader);
    for (Indices* all : {&wanted_, &in_g_, &conditions_}) {
      for (Index& index : *all) index = composed_exactly(index, old, reader_.size());
    }
    for (Index& index : wanted_) index.simplify(reader_);
    is_changed_ = true;
  }

  /// Splits an axis of the reader in two, if an index that divides or wraps it then needs only one.
  bool split_for(const Index& index) {
    for (const std::size_t axis : axes_of(index)) {
      for (const std::int64_t period : {index.divisor, index.divisor * index.extent}) {
        const std::int64_t inner = period / std::abs(index.scales[axis]);
        if (inner <= 1 || inner >= reader_[axis] || reader_[axis] % inner != 0) continue;
        Shape finer = reader_;
        finer[axis] /= inner;
        finer.insert(finer.begin() + static_cast<std::ptrdiff_t>(axis) + 1, inner);
        Indices old = ir::identity_indices(finer);
        old.erase(old.begin() + static_cast<std::ptrdiff_t>(axis) + 1);
        old[axis].scales[axis] = inner;
        old[axis].scales[axis + 1] = 1;
        Index tried = composed_exactly(index, old, finer.size());
        tried.simplify(finer);
        if (tried.scales[axis] != 0 && tried.scales[axis + 1] != 0) continue;
        change_axes(old, finer);
        return true;
      }
    }
    return false;
  }

  /// Whether an index counts through its axes as through the digits of one number.
  bool counts_through(const Index& index) const {
    const Axes axes = axes_of(index);
    return std::ranges::adjacent_find(axes, [&](std::size_t outer, std::size_t inner) {
             return index.scales[outer] != index.scales[inner] * reader_[inner];
           }) == axes.end();
  }

  /// Makes an index that adds several axes, as a filter's does, an axis in place of the longest.
  void pivot(std::size_t place) {
    const Index index = wanted_[place];
    if (counts_through(index) || !owns_axes(index)) return;
    const std::size_t axis = std::ranges::max(
        axes_of(index), {}, [&](std::size_t k) { return reader_[k] * std::abs(index.scales[k]); });
    const auto [low, high] = Index{index.scales, index.offset}.range(reader_);
    const std::int64_t sign = index.scales[axis] > 0 ? 1 : -1;
    Indices old = ir::identity_indices(reader_);
    for (std::size_t k = 0; k < reader_.size(); ++k)
      old[axis].scales[k] = k == axis ? sign : -sign * index.scales[k];
    old[axis].offset = sign * (low - index.offset);
    old[axis].divisor = std::abs(index.scales[axis]);
    Shape reader = reader_;
    reader[axis] = high - low + 1;
    change_axes(old, reader);
    conditions_.push_back(old[axis]);
    wanted_[place] = index;
    wanted_[place].scales = Index::along(axis, reader_.size(), 1).scales;
    wanted_[place].offset = low;
  }

  /// Returns the terms over some of the reader's axes. All others must have the length 1.
  Term terms_along(const Axes& axes) const {
    Shape shape;
    Indices old(reader_.size(), Index::fixed(0, axes.size(), 1));
    for (const std::size_t axis : axes) {
      old[axis] = Index::along(shape.size(), axes.size(), reader_[axis]);
      shape.push_back(reader_[axis]);
    }
    Indices at;
    for (const Index& index : in_g_) at.push_back(composed_exactly(index, old, shape.size()));
    Term terms = is_fold_term_ ? moved(g_, at, shape) : g_.load(at, shape);
    for (const Index& condition : conditions_) {
      const Index index = composed_exactly(condition, old, shape.size());
      terms = terms.with(
          ir::select_on_axis(terms.graph(), index, shape, terms.id(), terms.number(0).id()));
    }
    return terms;
  }

  void sum_unused_axes() {
    Axes kept;
    Axes summed;
    for (std::size_t axis = 0; axis < reader_.size(); ++axis) {
      if (reader_[axis] > 1) (users_of(axis) > 0 ? kept : summed).push_back(axis);
    }
    if (is_changed_ || (is_fold_term_ && !summed.empty())) {
      g_ = sum_terms(std::bind_front(&Transposer::terms_along, this), kept, summed, reader_);
    } else if (summed.empty()) {
      return;
    } else {
      for (std::size_t axis = reader_.size(); axis-- > 0;) {
        if (users_of(axis) > 0) continue;
        const std::size_t after = g_.shape().size() - axis - 1;
        while (after == 0 && axis > 0 && users_of(axis - 1) == 0) --axis;
        g_ = g_.with(g_.graph().reduce(g_.id(), axis, Op::add, after));
      }
    }
    for (Index& index : wanted_) {
      const Shape scales = std::exchange(index.scales, {});
      for (const std::size_t axis : kept) index.scales.push_back(scales[axis]);
    }
    reader_ = g_.shape();
  }

  /// Joins consecutive axes through which an index counts.
  void merge_axes(std::size_t place) {
    const Axes axes = axes_of(wanted_[place]);
    if (axes.size() < 2 || axes.back() - axes[0] >= axes.size() ||
        !counts_through(wanted_[place]) || !owns_axes(wanted_[place]))
      return;
    const auto erase_outer = [&](Shape& list) {
      list.erase(list.begin() + static_cast<std::ptrdiff_t>(axes[0]),
                 list.begin() + static_cast<std::ptrdiff_t>(axes.back()));
    };
    for (std::size_t k = 0; k + 1 < axes.size(); ++k) reader_[axes.back()] *= reader_[axes[k]];
    erase_outer(reader_);
    for (Index& index : wanted_) erase_outer(index.scales);
    g_ = g_.reshape(reader_);
  }

  Term scattered() const {
    ir::Graph& graph = g_.graph();
    Shape view;
    Terms positions;
    Term values = g_;
    for (const Index& index : wanted_) {
      view.push_back(index.extent);
      positions.push_back(g_.with(graph.position(Op::coordinate, index, reader_)).real());
      for (const auto& [side, edge] :
           {std::pair(Op::before, index.low), {Op::beyond, index.high}}) {
        if (edge == Edge::any)
          values = select(g_.with(graph.position(side, index, reader_)), 0, values);
      }
    }
    return scatter_sum(view, positions, values);
  }

  Indices wanted_;
  Term g_;
  bool is_fold_term_;
  Shape reader_ = g_.shape();
  /// The position in `g_` of each of the reader's cells.
  Indices in_g_ = ir::identity_indices(reader_);
  /// A cell of the reader counts only where these lie inside their axes, with no remainder.
  Indices conditions_;
  bool is_changed_ = false;
};

}  // namespace

Term transpose_load(const Indices& indices, const Shape& source, Term g, bool is_fold_term) {
  return Transposer(indices, g, is_fold_term).run(match_axes(indices, source)).reshape(source);
}

}  // namespace pinion::adjoint
