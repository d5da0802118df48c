#include "core/ir/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pinion/error.hpp>
#include <ranges>
#include <unordered_set>

#include "core/fields/planes.hpp"
#include "core/ir/print.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::ir {
namespace {

bool starts_with(const Shape& whole, const Shape& head) {
  return std::ranges::mismatch(whole, head).in2 == head.end();
}

bool divides_into(std::int64_t length, std::int64_t part) { return part > 0 && length % part == 0; }

/// Whether some trailing axes of `view` make up exactly one row of `source`, or rows do not matter.
bool keeps_rows(const Shape& view, const Shape& source) {
  std::int64_t row = 1;
  for (std::size_t axis = view.size(); axis > 0 && row < source.back(); --axis)
    row *= view[axis - 1];
  return is_dense(source) || row == source.back();
}

/// Checks one node. It may assume that the operands have passed.
class NodeVerifier {
 public:
  NodeVerifier(const Graph& graph, NodeId id) : graph_(graph), id_(id), node_(graph[id]) {}

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    throw Error(fmt::format("the IR breaks the rule that {}, at {}", rule, to_text(graph_, id_)));
  }

  void check_operand_order() const {
    require(std::ranges::all_of(node_.operands, [&](NodeId operand) { return operand < id_; }),
            "operands precede their users");
  }

  void check(const Postconditions& promised) const {
    const int arity = info_of(node_.op).arity;
    require(
        arity == OpInfo::any_arity ? !node_.operands.empty() : arity == std::ssize(node_.operands),
        "an operation has as many operands as its row of the table says");
    require(std::ranges::all_of(node_.shape, [](std::int64_t length) { return length > 0; }),
            "no axis is empty");
    check_operation();
    for (const Index& index : node_.any_indices()) check_index(index);
    check_variability();
    check_format();
    check_postconditions(promised);
  }

 private:
  const Node& operand(std::size_t place) const { return graph_[node_.operands[place]]; }

  template <class Kind>
  const Kind& payload() const {
    require(std::holds_alternative<Kind>(node_.payload), "the payload suits the operation");
    return node_.as<Kind>();
  }

  void require_type(Type type) const {
    require(node_.type == type, "the type follows from the operation and its operands");
  }
  void require_storable(const Node& node) const {
    require(node.is_storable(), "memory holds only reals");
  }
  /// For a node that takes its elements from a source in memory, or from a loop over one.
  void require_real_source() const {
    require_storable(operand(0));
    require_type(operand(0).type);
  }
  void require_combiner(Op combiner) const {
    require(combiner == Op::add || combiner == Op::multiply || combiner == Op::max ||
                combiner == Op::min,
            "a combiner is add, multiply, max or min");
  }
  /// For the operands from `first` on, which the node reads at its own position.
  void require_pointwise(std::size_t first) const {
    bool has_shape = node_.is_uniform();
    for (NodeId id : node_.operands | std::views::drop(first)) {
      require(graph_[id].is_uniform() || graph_[id].shape == node_.shape,
              "each operand has the node's shape, or no axes");
      has_shape = has_shape || !graph_[id].is_uniform();
    }
    require(has_shape, "only a load broadcasts");
  }

  void check_operation() const {
    switch (node_.op) {
      case Op::constant: return check_constant();
      case Op::table: return check_table();
      case Op::input: payload<Input>(); return require_storable(node_);
      case Op::time: return check_time();
      case Op::coordinate: payload<Position>(); return require_type(Type::integer);
      case Op::before:
      case Op::beyond: payload<Position>(); return require_type(Type::boolean);
      case Op::random: payload<Random>(); return require(is_real(node_.type), "noise is real");
      case Op::load: return check_load();
      case Op::lookup: return check_lookup();
      case Op::fold: return check_fold();
      case Op::reduce: return check_reduce();
      case Op::call: return check_call();
      case Op::argument: return require(false, "a value of a loop's body stays inside the loop");
      case Op::update: return check_update(payload<Update>());
      case Op::place: return check_place();
      case Op::add_points:
      case Op::read_points: return check_points();
      case Op::slice: return check_slice();
      case Op::pool: return check_pool();
      case Op::choice: return check_choice();
      default: return check_scalar();
    }
  }

  void check_constant() const {
    const double value = payload<Constant>().value;
    require(is_real(node_.type) || convert(value, node_.type) == value,
            "a constant is a value of its type");
  }

  void check_table() const {
    payload<Table>();
    require_storable(node_);
    require(graph_.table_of(id_)->size() == element_count(node_.shape),
            "a table has a number for each element");
  }

  void check_time() const {
    require(payload<Time>().period >= 0, "a period is not negative");
    require_type(Type::integer);
    require(node_.is_uniform(), "the time has no axes");
  }

  void check_load() const {
    if (!node_.is_reshape()) payload<Load>();
    const Shape& source = operand(0).shape;
    require_type(operand(0).type);
    if (node_.is_reshape())
      require(element_count(source) == element_count(node_.shape), "a reshape keeps every element");
    if (!node_.gathers()) return require(source.empty(), "only a node without axes is broadcast");
    require_storable(operand(0));
    Shape view;
    for (const Index& index : node_.indices()) view.push_back(index.extent);
    require(element_count(view) == element_count(source), "a load's indices cover its source");
    require(source.empty() || keeps_rows(view, source), "no view joins rows that may be padded");
  }

  void check_lookup() const {
    payload<std::monostate>();
    require_real_source();
    require(node_.operands.size() == 1 + operand(0).shape.size(),
            "a lookup has a position for each axis of its source");
    for (std::size_t place = 1; place < node_.operands.size(); ++place)
      require(operand(place).type == Type::integer, "a lookup's positions are integers");
    require_pointwise(1);
  }

  void check_fold() const {
    require_combiner(payload<Fold>().combiner);
    require_real_source();
    require(
        operand(0).shape.size() > node_.shape.size() && starts_with(operand(0).shape, node_.shape),
        "a fold's operand has the fold's axes, and then more");
  }

  void check_reduce() const {
    const auto& [kept_axes, combiner, block, patch, kept_last] = payload<Reduce>();
    require_combiner(combiner);
    require_real_source();
    const Shape& source = operand(0).shape;
    require(kept_axes < source.size(), "a reduction removes at least one axis");
    require(kept_last == 0 || (block.empty() && kept_axes + 1 + kept_last == source.size()),
            "a reduction that keeps trailing axes removes one axis, without blocks");
    require(block.empty() || (block.size() == source.size() && std::ranges::min(block) > 0),
            "a block has a length for each axis of the operand");
    require(patch.empty() || std::ranges::equal(block, patch, divides_into),
            "a block is a whole number of patches");
    Shape expected(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(kept_axes));
    std::int64_t blocks = 1;
    for (std::size_t axis = 0; axis < block.size(); ++axis) {
      require(axis >= kept_axes || block[axis] == 1, "a block is one cell long on a kept axis");
      if (axis >= kept_axes) blocks *= ceil_div(source[axis], block[axis]);
    }
    if (blocks > 1) expected.push_back(blocks);
    expected.insert(expected.end(), source.end() - static_cast<std::ptrdiff_t>(kept_last),
                    source.end());
    require(node_.shape == expected, "a reduction has its kept axes, and one over its blocks");
  }

  void check_place() const {
    const auto& [where, axes] = payload<Place>();
    require(node_.operands.size() == 2 + axes.size(),
            "a placed patch has a position for each of its axes");
    check_update(where);
    for (std::size_t k = 0; k < axes.size(); ++k) {
      require(operand(2 + k).type == Type::integer && operand(2 + k).is_uniform() &&
                  operand(1).shape.at(axes[k]) == 1,
              "a patch is one cell long where an integer without axes places it");
    }
  }

  void check_update(const Update& where) const {
    const auto& [origin, steps] = where;
    require_real_source();
    require_type(operand(1).type);
    const Shape& patch = operand(1).shape;
    require(node_.shape == operand(0).shape && patch.size() == node_.shape.size() &&
                origin.size() == patch.size() && steps.size() == patch.size(),
            "an update, its operands and its slice have the same axes");
    for (std::size_t axis = 0; axis < patch.size(); ++axis) {
      const Index target{{steps[axis]}, origin[axis], node_.shape[axis]};
      require(steps[axis] != 0 && target.stays_inside({patch[axis]}),
              "an update replaces distinct cells inside its first operand");
    }
  }

  void check_points() const {
    const std::int64_t segment = payload<Points>().segment;
    for (NodeId id : node_.operands) require_type(graph_[id].type);
    require_storable(node_);
    const bool adds = node_.op == Op::add_points;
    Shape starts = adds ? node_.shape : operand(2).shape;
    require(!starts.empty() && segment > 0, "a point list belongs to a grid with axes");
    starts.back() = ceil_div(starts.back(), segment) + 1;
    require(std::ranges::equal(operand(0).shape, starts, std::less_equal{}),
            "a point list belongs to the grid, or to a smaller one at its origin");
    require(operand(1).shape.size() == 1 && operand(1).shape == (adds ? operand(2) : node_).shape,
            "a point list has a column and a value for each point");
  }

  void check_slice() const {
    require_real_source();
    const Indices& indices = payload<Load>().indices;
    require(match_axes(indices, operand(0).shape) && is_slice(indices, node_.shape),
            "a slice reads distinct cells inside its operand");
  }

  void check_pool() const {
    const auto& [combiner, patch] = payload<Pool>();
    require_combiner(combiner);
    require_real_source();
    Shape patches = operand(0).shape;
    require(!patch.empty() && patch.size() == patches.size() && std::ranges::min(patch) > 0,
            "a patch has a length for each axis of the operand");
    std::ranges::transform(patches, patch, patches.begin(), ceil_div);
    require(node_.shape == patches, "a pool has a cell for each patch");
  }

  void check_call() const {
    const std::uint32_t output = payload<CallResult>().output;
    const Call& call = graph_.call_of(id_);
    const std::vector<Shape> results = call.output_shapes();
    require(output < results.size() && results[output] == node_.shape,
            "a call's result has the shape that the call gives");
    require_storable(node_);
    std::vector<Shape> taken;
    for (const FieldType& type : call.inputs)
      taken.insert(taken.end(), plane_count(type), plane_shape(type));
    const auto suits = [&](NodeId id, const Shape& shape) {
      return graph_[id].shape == shape && graph_[id].type == node_.type;
    };
    require(std::ranges::equal(node_.operands, taken, suits),
            "a call's operands are the planes of its inputs");
    if (call.body() != nullptr) verify(call.body()->graph, call.body()->roots, {node_.type});
    if (call.loop() != nullptr) check_loop(*call.loop(), results);
  }

  void check_loop(const Loop& loop, const std::vector<Shape>& results) const {
    const auto& [body, roots] = *loop.body;
    require(roots.size() == results.size() && roots.size() <= node_.operands.size(),
            "a loop has an initial, a next and a final value for all that it carries");
    for (std::size_t k = 0; k < roots.size(); ++k)
      require(body[roots[k]].shape == results[k] && operand(k).shape == results[k],
              "a carried value keeps its shape");
    for (NodeId id : needed_by(body, roots)) {
      const auto* input = std::get_if<Input>(&body[id].payload);
      require(input == nullptr || (input->slot < node_.operands.size() &&
                                   operand(input->slot).shape == body[id].shape),
              "the inputs of a loop's body are its operands");
    }
    for (const std::optional<std::uint32_t>& slot : {loop.count_operand, loop.condition})
      require(!slot || operand(*slot).is_uniform(), "a loop's count and condition have no axes");
  }

  void check_choice() const {
    payload<Choice>();
    for (NodeId id : node_.operands) {
      require_type(graph_[id].type);
      require(graph_[id].shape == node_.shape, "both methods of a choice give its shape");
    }
  }

  void check_scalar() const {
    if (node_.op == Op::copy) {
      payload<Copy>();
    } else {
      payload<std::monostate>();
    }
    require_pointwise(0);
    const Signature signature = info_of(node_.op).signature;
    const Type taken = graph_[node_.operands.back()].type;
    if (signature == Signature::conversion)
      return require(taken != node_.type, "a conversion changes the type");
    const bool is_selection = signature == Signature::selection;
    require(!is_selection || operand(0).type == Type::boolean, "a condition is a boolean");
    for (NodeId id : node_.operands | std::views::drop(is_selection ? 1 : 0))
      require(graph_[id].type == taken, "only a conversion mixes types");
    require(is_real(taken) || (taken == Type::integer && signature != Signature::reals),
            "the operands' type suits the operation");
    require_type(signature == Signature::comparison ? Type::boolean : taken);
  }

  /// An index may leave its axis without an edge rule, where its reader discards the value. One
  /// that is the same for every reader is used as an address without a check.
  void check_index(const Index& index) const {
    require(index.scales.size() == node_.shape.size(), "an index has a scale for each axis");
    require(index.extent > 0 && index.divisor > 0, "an index has a positive extent and divisor");
    const Interval range = index.range(node_.shape);
    require(range.low < range.high || index.stays_inside(node_.shape),
            "a fixed index lies inside its axis");
  }

  void check_variability() const {
    const bool is_free = node_.op == Op::input || node_.op == Op::random;
    Variability expected = node_.op == Op::time ? Variability::each_step : Variability::never;
    for (NodeId id : node_.operands) expected = std::max(expected, graph_[id].variability);
    require(is_free || node_.variability == expected, "a node changes when its operands do");
  }

  void check_format() const {
    const bool may_have_one = node_.is_given() || node_.op == Op::copy;
    require(may_have_one || node_.format.rounds() == (node_.op == Op::quantize),
            "a quantize has a format, and only inputs, tables and copies may have one too");
  }

  void check_postconditions(const Postconditions& promised) const {
    require(!is_real(node_.type) || node_.type == promised.real_type.value_or(node_.type),
            "every real has the run's precision");
    require(!promised.has_no_choices || node_.op != Op::choice, "no choice is left");
    require(!promised.has_no_updates || (node_.op != Op::update && node_.op != Op::place),
            "no update is left");
    require(!promised.has_no_tables || node_.op != Op::table, "no table is left");
    require(!promised.has_blocked_reductions || node_.op != Op::reduce ||
                !node_.as<Reduce>().block.empty(),
            "every reduction has a block");
    if (!promised.has_folded_constants) return;
    const auto is_constant = [&](NodeId id) { return graph_[id].op == Op::constant; };
    require(!is_scalar_op(node_.op) || !std::ranges::all_of(node_.operands, is_constant),
            "operations on constants are folded");
    const auto* constant = std::get_if<Constant>(&node_.payload);
    require(constant == nullptr || *constant == Constant{convert(constant->value, node_.type)},
            "constants are rounded");
  }

  const Graph& graph_;
  NodeId id_;
  const Node& node_;
};

}  // namespace

void verify(const Graph& graph, const NodeIds& roots, const Postconditions& promised) {
  for (NodeId id = 0; id < graph.size(); ++id) NodeVerifier(graph, id).check_operand_order();
  if (!roots.empty() && std::ranges::max(roots) >= graph.size())
    throw Error("the IR breaks the rule that each root is a node of its graph");
  for (NodeId id : needed_by(graph, roots)) NodeVerifier(graph, id).check(promised);
  std::unordered_set<NodeId> seen;
  for (NodeId root : roots) {
    const NodeVerifier verifier(graph, root);
    verifier.require(graph[root].is_storable(), "memory holds only reals");
    const bool is_distinct = seen.insert(root).second && graph[root].op != Op::input;
    verifier.require(is_distinct || !promised.has_distinct_roots,
                     "each root needs a buffer of its own");
  }
}

}  // namespace pinion::ir
