#include "core/ir/point_list.hpp"

#include <cmath>

#include "core/support/arithmetic.hpp"

namespace pinion::ir {
namespace {

/// The largest count that f32 holds exactly.
constexpr std::int64_t max_exact = 1 << 24;

Shape starts_shape(Shape grid, std::int64_t segment) {
  grid.back() = ceil_div(grid.back(), segment) + 1;
  return grid;
}

/// A segment is a whole number of the widest vectors, so no aligned vector lies in two.
std::int64_t segment_length(const Shape& grid) {
  std::int64_t segment = 64;
  while (segment < grid.back() && element_count(starts_shape(grid, segment)) >= max_exact)
    segment *= 2;
  return segment;
}

NodeId at_positions(Graph& graph, NodeId source, NodeId positions) {
  return graph.lookup(source, {graph.convert(positions, Type::integer)});
}

class ListBuilder {
 public:
  ListBuilder(Graph& graph, const Shape& grid, const NodeIds& positions)
      : graph_(graph),
        grid_(grid),
        positions_(positions),
        type_(graph[positions[0]].type),
        count_(graph[positions[0]].shape[0]) {}

  PointList build() {
    const Shape pairs{count_, count_};
    const NodeId keys = find_keys();
    const NodeId own = along(keys, pairs, 0);
    const NodeId other = along(keys, pairs, 1);
    const NodeId is_earlier = graph_.scalar(Op::less, {counter(pairs, 1), counter(pairs, 0)});
    const NodeId ranks =
        sum(graph_.scalar(Op::select, {is_earlier, as_real(Op::less_equal, other, own),
                                       as_real(Op::less, other, own)}));
    const NodeId has_rank = graph_.scalar(Op::equal, {along(ranks, pairs, 1), counter(pairs, 0)});
    const auto sorted = [&](NodeId of_other) {
      return sum(graph_.scalar(Op::select, {has_rank, of_other, number(0)}));
    };
    return {{segment_},
            count_below(sorted(other)),
            sorted(along(positions_.back(), pairs, 1)),
            sorted(counter(pairs, 1)),
            ranks};
  }

 private:
  NodeId number(std::int64_t value) { return graph_.constant(static_cast<double>(value), type_); }
  NodeId as_real(Op comparison, NodeId a, NodeId b) {
    return graph_.convert(graph_.scalar(comparison, {a, b}), type_);
  }
  NodeId coordinate(const Shape& scales, const Shape& shape) {
    Index index{.scales = scales};
    index.extent = index.range(shape).high + 1;
    return graph_.convert(graph_.position(Op::coordinate, index, shape), type_);
  }
  NodeId counter(const Shape& shape, std::size_t axis) {
    return coordinate(Index::along(axis, shape.size(), 1).scales, shape);
  }
  NodeId along(NodeId list, const Shape& shape, std::size_t axis) {
    return graph_.load(list, {Index::along(axis, shape.size(), count_)}, shape);
  }
  /// Sums over the last axis.
  NodeId sum(NodeId terms) {
    Shape shape = graph_[terms].shape;
    shape.pop_back();
    return graph_.add({Op::fold, type_, shape, {terms}, Fold{Op::add}});
  }

  /// A point's key is the place of its segment in `starts`, or past all places if it has none.
  NodeId find_keys() {
    NodeId key = number(0);
    for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
      NodeId position = positions_[axis];
      if (axis + 1 == grid_.size())
        position =
            graph_.scalar(Op::floor, {graph_.scalar(Op::divide, {position, number(segment_)})});
      key = graph_.scalar(Op::add,
                          {graph_.scalar(Op::multiply, {key, number(starts_[axis])}), position});
    }
    for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
      for (const NodeId is_inside :
           {graph_.scalar(Op::less_equal, {number(0), positions_[axis]}),
            graph_.scalar(Op::less, {positions_[axis], number(grid_[axis])})})
        key = graph_.scalar(Op::select, {is_inside, key, number(max_exact)});
    }
    return key;
  }

  /// Counts, for each place of `starts`, the keys below it. It counts whole runs of keys first, and
  /// then the keys of one run, which takes two square roots of the points for each place.
  NodeId count_below(NodeId sorted_keys) {
    const auto run = static_cast<std::int64_t>(std::ceil(std::sqrt(count_)));
    Shape strides = unravelled({1}, starts_)[0].scales;
    strides.push_back(0);

    const Shape over_runs = joined(starts_, {count_ / run});
    Index last_of_run = Index::fixed(run - 1, over_runs.size(), count_);
    last_of_run.scales.back() = run;
    const NodeId runs = sum(as_real(Op::less, graph_.load(sorted_keys, {last_of_run}, over_runs),
                                    coordinate(strides, over_runs)));
    const NodeId first = graph_.scalar(Op::multiply, {runs, number(run)});

    const Shape over_keys = joined(starts_, {run});
    Indices own_place = identity_indices(over_keys);
    own_place.pop_back();
    const NodeId place = graph_.scalar(
        Op::add, {graph_.load(first, own_place, over_keys), counter(over_keys, starts_.size())});
    const NodeId is_below =
        as_real(Op::less, at_positions(graph_, sorted_keys, place), coordinate(strides, over_keys));
    const NodeId is_key = graph_.scalar(Op::less, {place, number(count_)});
    return graph_.scalar(Op::add,
                         {first, sum(graph_.scalar(Op::select, {is_key, is_below, number(0)}))});
  }

  Graph& graph_;
  const Shape& grid_;
  const NodeIds& positions_;
  Type type_;
  std::int64_t count_;
  std::int64_t segment_ = segment_length(grid_);
  Shape starts_ = starts_shape(grid_, segment_);
};

}  // namespace

bool can_list_points(const Shape& grid, std::int64_t count) {
  return count <= max_listed_points && grid.back() <= max_exact &&
         element_count(starts_shape(grid, segment_length(grid))) < max_exact;
}

PointList list_points(Graph& graph, const Shape& grid, const NodeIds& positions) {
  return ListBuilder(graph, grid, positions).build();
}

NodeId add_points(Graph& graph, const Shape& grid, const PointList& list, NodeId values) {
  const NodeIds operands{list.starts, list.columns, at_positions(graph, values, list.order)};
  return graph.add({Op::add_points, graph[values].type, grid, operands, list.layout});
}

NodeId read_points(Graph& graph, const PointList& list, NodeId source) {
  const NodeId sorted = graph.add({Op::read_points,
                                   graph[source].type,
                                   graph[list.columns].shape,
                                   {list.starts, list.columns, source},
                                   list.layout});
  return at_positions(graph, sorted, list.ranks);
}

NodeId concatenate(Graph& graph, const NodeIds& parts) {
  Shape whole{0};
  for (NodeId part : parts) whole[0] += element_count(graph[part].shape);
  std::optional<NodeId> all;
  std::int64_t first = 0;
  for (NodeId part : parts) {
    const Shape& shape = graph[part].shape;
    const NodeId placed = graph.load(part, unravelled(shape, whole, -first), whole);
    const Index within{.scales = {1}, .offset = -first, .extent = element_count(shape)};
    all = all ? graph.scalar(Op::select, {graph.position(Op::before, within, whole), *all, placed})
              : placed;
    first += element_count(shape);
  }
  return all.value();
}

}  // namespace pinion::ir
