#include "core/ir/graph.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace pinion::ir {
namespace {

/// Mixes in the parts of a node that most often tell it from its like. Equality decides the rest.
std::size_t hash_of(const Node& node) {
  auto hash = static_cast<std::uint64_t>(node.op);
  const auto mix = [&](auto part) {
    hash = (std::rotl(hash, 23) ^ static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15;
  };
  std::ranges::for_each(node.shape, mix);
  std::ranges::for_each(node.operands, mix);
  for (const Index& index : node.any_indices()) mix(index.offset);
  const Payload* payload = &node.payload;
  if (const auto* constant = std::get_if<Constant>(payload))
    mix(std::bit_cast<std::uint64_t>(constant->value));
  if (const auto* table = std::get_if<Table>(payload)) mix(table->number);
  if (const auto* input = std::get_if<Input>(payload)) mix(input->slot);
  if (const auto* time = std::get_if<Time>(payload)) mix(time->period << 16 ^ time->ahead);
  if (const auto* random = std::get_if<Random>(payload)) mix(random->key << 8 ^ random->ahead);
  if (const auto* result = std::get_if<CallResult>(payload))
    mix(result->call << 16 ^ result->output);
  if (const auto* copy = std::get_if<Copy>(payload)) mix(copy->number);
  if (const auto* argument = std::get_if<Argument>(payload))
    mix(std::uint64_t{argument->loop} << 32 | argument->place);
  return hash;
}

/// Whether a load only repeats its source along some axes.
bool only_stretches(const Node& load, const Shape& source) {
  return std::holds_alternative<Load>(load.payload) && load.gathers() &&
         source.size() <= load.shape.size() && source != load.shape &&
         load.indices() == stretching(source, load.shape) &&
         std::equal(source.rbegin(), source.rend(), load.shape.rbegin(),
                    [](std::int64_t own, std::int64_t read) { return own == 1 || own == read; });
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
    const std::size_t first = enters_sources ? 0 : graph[id].whole_operands().size();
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

NodeId Graph::add(Node node) {
  if (!node.operands.empty()) node.variability = Variability::never;
  for (NodeId operand : node.operands)
    node.variability = std::max(node.variability, nodes_[operand].variability);
  const std::size_t hash = hash_of(node);
  for (auto [match, end] = by_hash_.equal_range(hash); match != end; ++match) {
    if (nodes_[match->second] == node) return match->second;
  }
  by_hash_.emplace(hash, size());
  if (node.op == Op::convert) ++conversions_;
  nodes_.push_back(std::move(node));
  debug_info_.push_back(current_debug_info_);
  return size() - 1;
}

NodeId Graph::constant(double value, Type type, Shape shape) {
  return add({Op::constant, type, std::move(shape), {}, Constant{value}});
}

NodeId Graph::table(std::shared_ptr<const TableValues> values, Type type, Shape shape) {
  // A table's first node is also filed under the table's address, which spares a search.
  const std::size_t address = std::hash<const TableValues*>{}(values.get());
  for (auto [match, end] = by_hash_.equal_range(address); match != end; ++match) {
    const Node& known = nodes_[match->second];
    if (known.op == Op::table && table_of(match->second) == values)
      return add({Op::table, type, std::move(shape), {}, known.payload});
  }
  const Table table{static_cast<std::uint32_t>(tables_.size())};
  tables_.push_back(std::move(values));
  const NodeId first = add({Op::table, type, std::move(shape), {}, table});
  by_hash_.emplace(address, first);
  return first;
}

NodeId Graph::input(std::uint32_t slot, Type type, Shape shape, Variability variability) {
  return add({Op::input, type, std::move(shape), {}, Input{slot}, variability});
}

NodeId Graph::scalar(Op op, NodeIds operands) {
  if (op == Op::copy) return distinct_copy(operands[0]);
  Shape shape;
  for (NodeId operand : operands) {
    if (!nodes_[operand].is_uniform()) shape = nodes_[operand].shape;
  }
  if (const auto* known = std::get_if<Constant>(&nodes_[operands[0]].payload);
      op == Op::select && known != nullptr)
    return broadcast(operands[known->value != 0 ? 1 : 2], shape);
  const bool compares = info_of(op).signature == Signature::comparison;
  const Type type = compares ? Type::boolean : nodes_[operands.back()].type;
  return add({op, type, std::move(shape), std::move(operands)});
}

NodeId Graph::convert(NodeId source, Type type) {
  const Node& node = nodes_[source];
  if (node.type == type) return source;
  // A real constant waits for `simplify`, since its value depends on the precision.
  if (node.op == Op::constant && !is_real(node.type)) {
    const double value = node.as<Constant>().value;
    return constant(is_real(type) ? value : ir::convert(value, type), type, node.shape);
  }
  // A test of the position survives a round trip. Other booleans keep theirs: the real in its
  // middle is what a schedule can store, in place of comparing again.
  if (node.op == Op::convert && type == Type::boolean) {
    const Op original = nodes_[node.operands[0]].op;
    if (original == Op::before || original == Op::beyond) return node.operands[0];
  }
  return add({Op::convert, type, node.shape, {source}});
}

NodeId Graph::quantize(NodeId source, const NumberFormat& format) {
  const Node& node = nodes_[source];
  if (!format.rounds() || node.format == format) return source;
  return add({.op = Op::quantize,
              .type = node.type,
              .shape = node.shape,
              .operands = {source},
              .format = format});
}

NodeId Graph::scalar_like(const Node& like, NodeIds operands) {
  if (like.op == Op::convert) return convert(operands[0], like.type);
  if (like.op == Op::quantize) return quantize(operands[0], like.format);
  return scalar(like.op, std::move(operands));
}

NodeId Graph::distinct_copy(NodeId source) {
  // The optimizer numbers its own copies from 0.
  const Copy copy{(std::size_t{1} << 32) + size()};
  return add({Op::copy, nodes_[source].type, nodes_[source].shape, {source}, copy});
}

NodeId Graph::load(NodeId source, Indices indices, Shape shape) {
  const Type type = nodes_[source].type;
  if (nodes_[source].op == Op::constant)
    return constant(nodes_[source].as<Constant>().value, type, std::move(shape));
  if (nodes_[source].is_reshape()) {
    const NodeId original = nodes_[source].operands[0];
    const Shape& whole = nodes_[original].shape;
    if (is_dense(whole) || whole.back() == indices.back().extent) source = original;
  }
  // A load reads through a broadcast, which would otherwise be stored expanded.
  if (const Node& wide = nodes_[source]; wide.op == Op::load && match_axes(indices, wide.shape) &&
                                         only_stretches(wide, nodes_[wide.operands[0]].shape)) {
    Indices direct;
    for (const Index& index : wide.indices()) {
      const std::optional<std::size_t> axis = index.first_axis();
      direct.push_back(axis ? indices[*axis] : Index::fixed(0, shape.size(), 1));
    }
    return load(wide.operands[0], std::move(direct), std::move(shape));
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
  return add({Op::load, type, std::move(shape), {source}, Load{std::move(indices)}});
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
  if (!node.gathers() || shape.empty() || node.operands[0] != source) return moved;
  node.payload = Reshape{node.indices()};
  return add(std::move(node));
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
    if (holds(range.low) == holds(range.high))
      return constant(holds(range.low) ? 1 : 0, Type::boolean, shape);
  }
  const Type type = op == Op::coordinate ? Type::integer : Type::boolean;
  return add({op, type, std::move(shape), {}, Position{std::move(index)}});
}

NodeId Graph::broadcast(NodeId node, const Shape& shape) {
  const Shape& own = nodes_[node].shape;
  if (own == shape) return node;
  if (nodes_[node].op == Op::load && !nodes_[node].gathers())
    return load(nodes_[node].operands[0], {}, shape);
  return load(node, stretching(own, shape), shape);
}

NodeId Graph::lookup(NodeId source, const NodeIds& positions) {
  Node node{.op = Op::lookup, .type = nodes_[source].type, .operands = {source}};
  for (NodeId position : positions) {
    node.operands.push_back(position);
    if (!nodes_[position].is_uniform()) node.shape = nodes_[position].shape;
  }
  return add(std::move(node));
}

NodeId Graph::update(NodeId base, NodeId patch, Update where) {
  const Node& whole = nodes_[base];
  for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
    if (nodes_[patch].shape[axis] == 1) where.steps[axis] = 1;
  }
  const auto is_one = [](std::int64_t step) { return step == 1; };
  if (nodes_[patch].shape == whole.shape && std::ranges::all_of(where.steps, is_one)) return patch;
  return add({Op::update, whole.type, whole.shape, {base, patch}, std::move(where)});
}

NodeId Graph::reduce(NodeId source, std::size_t kept_axes, Op combiner, std::size_t kept_last) {
  Shape kept = nodes_[source].shape;
  kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(kept_axes),
             kept.end() - static_cast<std::ptrdiff_t>(kept_last));
  return add({Op::reduce,
              nodes_[source].type,
              std::move(kept),
              {source},
              Reduce{.kept_axes = kept_axes, .combiner = combiner, .kept_last = kept_last}});
}

std::uint32_t Graph::number_of(std::shared_ptr<const Call> call) {
  const auto known = std::ranges::find_if(calls_, [&](const auto& one) { return *one == *call; });
  if (known != calls_.end()) return known - calls_.begin();
  calls_.push_back(std::move(call));
  return calls_.size() - 1;
}

NodeIds Graph::call(std::shared_ptr<const Call> call, const NodeIds& operands) {
  const std::vector<Shape> shapes = call->output_shapes();
  const std::uint32_t number = number_of(std::move(call));
  const Type type = nodes_[operands[0]].type;
  NodeIds outputs;
  for (std::uint32_t k = 0; k < shapes.size(); ++k)
    outputs.push_back(add({Op::call, type, shapes[k], operands, CallResult{number, k}}));
  return outputs;
}

NodeId Graph::copy(const Graph& from, Node node, NodeIds operands) {
  if (node.op == Op::table)
    return table(from.tables_[node.as<Table>().number], node.type, node.shape);
  if (node.op == Op::lookup && nodes_[operands[0]].op == Op::constant)
    return constant(nodes_[operands[0]].as<Constant>().value, node.type, node.shape);
  if (node.is_reshape()) return reshape(operands[0], node.shape);
  if (node.op == Op::load) return load(operands[0], node.indices(), node.shape);
  if (node.op == Op::convert) return convert(operands[0], node.type);
  if (auto* result = std::get_if<CallResult>(&node.payload))
    result->call = number_of(from.calls_[result->call]);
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
           node.is_sink() || node.op == Op::call || node.op == Op::random ||
           node.op == Op::update || node.op == Op::add_points || node.op == Op::store ||
           node.op == Op::choice || node.op == Op::place || node.op == Op::argument;
  };
  NodeIds body = needed_at_a_point(
      graph, fold.operands, [&](NodeId id) { return is_outside(id) || graph[id].op == Op::load; });
  std::erase_if(body, is_outside);
  return body;
}

}  // namespace pinion::ir
