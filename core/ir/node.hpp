// One node of the IR: an array with a static shape, defined by an expression over its own indices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/fields/number_format.hpp"
#include "core/ir/payload.hpp"

namespace pinion::ir {

using NodeId = std::uint32_t;
using NodeIds = std::vector<NodeId>;

/// How often a value can change. A node changes as often as its most variable operand.
enum class Variability : std::uint8_t {
  never,
  on_request,  ///< When a param or a state is set from outside.
  each_step,
};

struct Node {
  Op op = Op::constant;
  Type type = field_element;
  Shape shape{};
  /// Each operand of a scalar operation has the node's shape, or no axes.
  NodeIds operands{};
  Payload payload{};
  Variability variability = Variability::never;
  /// What a `quantize` rounds to, and how a buffer holds the node. Only the optimizer's last passes
  /// give one to an input, a table or a copy.
  NumberFormat format{};

  /// Returns the payload, which must be of this kind.
  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(payload);
  }
  /// Returns the indices of a load or a reshape.
  const Indices& indices() const {
    return is_reshape() ? as<Reshape>().indices : as<Load>().indices;
  }
  /// Returns the indices of a load or the index of a position, and none for any other node.
  std::span<const Index> any_indices() const {
    if (const auto* position = std::get_if<Position>(&payload)) return {&position->index, 1};
    if (is_reshape() || std::holds_alternative<Load>(payload)) return indices();
    return {};
  }

  /// Whether the node has no axes, and so is one value for the whole grid.
  bool is_uniform() const { return shape.empty(); }
  bool varies() const { return variability == Variability::each_step; }
  /// Whether the node reads its operand at other positions. A broadcast does not.
  bool gathers() const { return op == Op::load && !indices().empty(); }
  bool is_reshape() const { return std::holds_alternative<Reshape>(payload); }
  /// Returns the leading operands that the node needs whole in memory, whatever the schedule.
  std::span<const NodeId> whole_operands() const {
    if (op == Op::call || op == Op::add_points) return operands;
    return {operands.data(), op == Op::read_points ? 2U : (op == Op::lookup ? 1U : 0U)};
  }
  bool reads_whole(NodeId operand) const {
    return std::ranges::count(whole_operands(), operand) > 0;
  }
  /// Whether the node is stored by a kernel over the shape of its last operand.
  bool is_sink() const { return op == Op::reduce || op == Op::pool || picks_cells(); }
  /// Whether the node is a sink that copies some cells of its last operand.
  bool picks_cells() const { return op == Op::slice || op == Op::read_points; }
  /// Whether the node's values come from outside the computation.
  bool is_given() const { return op == Op::input || op == Op::table; }
  /// Whether a buffer or a window can hold the node. If not, each user computes it again.
  bool is_storable() const { return is_real(type); }

  bool operator==(const Node&) const = default;
};

}  // namespace pinion::ir
