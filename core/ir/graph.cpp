#include "core/ir/graph.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <unordered_set>

namespace pinion::ir {
namespace {

std::size_t hash_of(const Node& node) {
  auto hash = static_cast<std::uint64_t>(node.op);
  const auto mix = [&](auto part) {
    hash = (std::rotl(hash, 23) ^ static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15;
  };
  mix(std::bit_cast<std::uint64_t>(node.value));
  mix(node.id);
  mix(node.output);
  mix(node.ahead);
  std::ranges::for_each(node.shape, mix);
  std::ranges::for_each(node.operands, mix);
  for (const Index& index : node.indices) mix(index.offset);
  return hash;
}

/// Drops edge rules that never apply, so that equal reads become one node.
void normalise(Index& index, const Shape& reader) {
  index.simplify(reader);
  const Interval range = index.range(reader);
  if (range.low == range.high) {
    index = Index::fixed(index.resolve(range.low), reader.size(), index.extent);
    return;
  }
  if (range.low >= 0) index.low = Edge::any;
  if (range.high < index.extent) index.high = Edge::any;
}

NodeIds walk(const Graph& graph, const NodeIds& roots, bool enters_sources,
             const std::function<bool(NodeId)>& stop) {
  struct Visit {
    NodeId id;
    std::size_t next_operand;
  };
  NodeIds order;
  std::unordered_set<NodeId> seen;
  std::vector<Visit> path;
  const auto enter = [&](NodeId id) {
    if (!seen.insert(id).second) return;
    const std::size_t first = graph[id].op == Op::lookup && !enters_sources ? 1 : 0;
    path.push_back({id, stop && stop(id) ? graph[id].operands.size() : first});
  };
  for (NodeId root : roots) {
    enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      const NodeIds& operands = graph[visit.id].operands;
      if (visit.next_operand < operands.size()) {
        enter(operands[visit.next_operand++]);
      } else {
        order.push_back(visit.id);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

bool Node::operator==(const Node& other) const {
  // By bits: 0 and -0 differ, and NaN equals itself.
  const auto members = [](const Node& n) {
    return std::tuple_cat(std::tuple(std::bit_cast<std::uint64_t>(n.value)),
                          std::tie(n.op, n.shape, n.operands, n.indices, n.id, n.output, n.ahead,
                                   n.combiner, n.block, n.variability));
  };
  return members(*this) == members(other);
}

NodeId Graph::add(Node node) {
  if (!node.operands.empty()) node.variability = Variability::never;
  for (NodeId operand : node.operands)
    node.variability = std::max(node.variability, nodes_[operand].variability);
  const std::size_t hash = hash_of(node);
  for (auto [match, end] = by_hash_.equal_range(hash); match != end; ++match) {
    if (nodes_[match->second] == node) return match->second;
  }
  by_hash_.emplace(hash, size());
  nodes_.push_back(std::move(node));
  debug_info_.push_back(current_debug_info_);
  return size() - 1;
}

NodeId Graph::constant(double value, Shape shape) {
  return add({.op = Op::constant, .shape = std::move(shape), .value = value});
}

NodeId Graph::table(std::shared_ptr<const Table> numbers, Shape shape) {
  // A table's first node is also filed under the table's address, which spares a search.
  const std::size_t address = std::hash<const Table*>{}(numbers.get());
  for (auto [match, end] = by_hash_.equal_range(address); match != end; ++match) {
    const Node& known = nodes_[match->second];
    if (known.op == Op::table && tables_[known.id] == numbers)
      return add({.op = Op::table, .shape = std::move(shape), .id = known.id});
  }
  tables_.push_back(std::move(numbers));
  const NodeId first = add({.op = Op::table, .shape = std::move(shape), .id = tables_.size() - 1});
  by_hash_.emplace(address, first);
  return first;
}

NodeId Graph::input(std::uint64_t slot, Shape shape, Variability variability) {
  return add({.op = Op::input, .shape = std::move(shape), .id = slot, .variability = variability});
}

NodeId Graph::scalar(Op op, NodeIds operands) {
  Shape shape;
  for (NodeId operand : operands) {
    if (!nodes_[operand].is_uniform()) shape = nodes_[operand].shape;
  }
  return add({.op = op, .shape = std::move(shape), .operands = std::move(operands)});
}

NodeId Graph::load(NodeId source, Indices indices, Shape shape) {
  if (nodes_[source].op == Op::constant) return constant(nodes_[source].value, std::move(shape));
  if (nodes_[source].is_reshape()) {
    const NodeId original = nodes_[source].operands[0];
    const Shape& whole = nodes_[original].shape;
    if (is_dense(whole) || whole.back() == indices.back().extent) source = original;
  }
  const bool is_same_shape = shape == nodes_[source].shape && match_axes(indices, shape);
  const auto is_in_place = [&] { return is_same_shape && indices == identity_indices(shape); };
  if (is_in_place()) return source;
  for (Index& index : indices) normalise(index, shape);
  if (is_same_shape) {
    // An axis of length 1 has nowhere else to read.
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) indices[axis] = Index::along(axis, shape.size(), 1);
    }
    if (is_in_place()) return source;
  }
  return add({.op = Op::load,
              .shape = std::move(shape),
              .operands = {source},
              .indices = std::move(indices)});
}

NodeId Graph::reshape(NodeId source, const Shape& shape) {
  if (nodes_[source].is_reshape()) source = nodes_[source].operands[0];
  const Shape& whole = nodes_[source].shape;
  if (whole == shape) return source;
  const bool is_one_run =
      !shape.empty() && !whole.empty() && is_dense(whole) && whole.back() != shape.back();
  const NodeId moved =
      load(source, unravelled(is_one_run ? Shape{element_count(whole)} : whole, shape), shape);
  Node node = nodes_[moved];
  node.id = 1;
  return node.gathers() && !shape.empty() ? add(std::move(node)) : moved;
}

NodeId Graph::position(Op op, Index index, Shape shape) {
  if (op == Op::coordinate) {
    normalise(index, shape);
  } else {
    index.low = index.high = Edge::any;
    index.simplify(shape);
    const Interval range = index.range(shape);
    const auto holds = [&](std::int64_t raw) {
      return op == Op::before ? raw < 0 : raw >= index.extent;
    };
    if (holds(range.low) == holds(range.high)) return constant(holds(range.low) ? 1 : 0, shape);
  }
  return add({.op = op, .shape = std::move(shape), .indices = {std::move(index)}});
}

NodeId Graph::broadcast(NodeId node, const Shape& shape) {
  return nodes_[node].shape == shape ? node : load(node, {}, shape);
}

std::uint64_t Graph::number_of(std::shared_ptr<const Call> call) {
  const auto known = std::ranges::find_if(calls_, [&](const auto& one) { return *one == *call; });
  if (known != calls_.end()) return known - calls_.begin();
  calls_.push_back(std::move(call));
  return calls_.size() - 1;
}

NodeIds Graph::call(std::shared_ptr<const Call> call, const NodeIds& operands) {
  const std::vector<Shape> shapes = call->output_shapes();
  const std::uint64_t id = number_of(std::move(call));
  NodeIds outputs;
  for (std::uint32_t k = 0; k < shapes.size(); ++k) {
    outputs.push_back(
        add({.op = Op::call, .shape = shapes[k], .operands = operands, .id = id, .output = k}));
  }
  return outputs;
}

NodeId Graph::copy(const Graph& from, NodeId id, NodeIds operands) {
  Node node = from[id];
  if (node.op == Op::table) return table(from.table_of(id), node.shape);
  if (node.op == Op::lookup && nodes_[operands[0]].op == Op::constant)
    return constant(nodes_[operands[0]].value, node.shape);
  if (node.is_reshape()) return reshape(operands[0], node.shape);
  if (node.op == Op::load) return load(operands[0], node.indices, node.shape);
  if (node.op == Op::call) node.id = number_of(from.calls_[node.id]);
  node.operands = std::move(operands);
  return add(std::move(node));
}

void Graph::name(NodeId id, const std::string& name) {
  if (debug_info_[id].name.empty()) debug_info_[id].name = name;
}

NodeIds needed_by(const Graph& graph, const NodeIds& roots,
                  const std::function<bool(NodeId)>& stop) {
  return walk(graph, roots, true, stop);
}

NodeIds needed_at_a_point(const Graph& graph, const NodeIds& roots,
                          const std::function<bool(NodeId)>& stop) {
  return walk(graph, roots, false, stop);
}

NodeIds fold_body(const Graph& graph, const Node& fold) {
  const auto is_outside = [&](NodeId id) {
    const Node& node = graph[id];
    return node.shape != graph[fold.operands[0]].shape || node.is_given() || node.op == Op::fold ||
           node.op == Op::reduce || node.op == Op::call || node.op == Op::random ||
           node.op == Op::store || node.op == Op::choice;
  };
  NodeIds body = needed_at_a_point(
      graph, fold.operands, [&](NodeId id) { return is_outside(id) || graph[id].op == Op::load; });
  std::erase_if(body, is_outside);
  return body;
}

}  // namespace pinion::ir
