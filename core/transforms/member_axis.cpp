#include "core/transforms/member_axis.hpp"

#include "core/support/arithmetic.hpp"

namespace pinion::transforms {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

ir::Index after_member_axis(ir::Index index) {
  index.scales.insert(index.scales.begin(), 0);
  return index;
}

/// Whether the second method of a choice uses only operations that can take an axis of members.
bool suits_members(ir::Method method) {
  return method != ir::Method::fused_fourier_filter && method != ir::Method::library_product &&
         method != ir::Method::tiled_frames && method != ir::Method::point_list;
}

}  // namespace

Shape MemberAxis::with_members(const Shape& shape) const { return joined({members_.count}, shape); }

Batched MemberAxis::copy(NodeId root) {
  // The second method of a choice is copied only once it is known to be wanted.
  const auto is_known = [&](NodeId id) { return copies_.contains(id); };
  NodeIds pending{root};
  for (NodeId id : needed_by(from_, {root}, is_known)) {
    if (from_[id].op == Op::fold && !is_known(id))
      term_shapes_.push_back(from_[from_[id].operands[0]].shape);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    const ir::Node& node = from_[id];
    auto missing = std::ranges::find_if_not(node.operands, is_known);
    const bool takes_definition = node.op == Op::choice && is_known(node.operands[0]) &&
                                  copies_.at(node.operands[0]).has_members &&
                                  !suits_members(node.as<ir::Choice>().method);
    if (missing != node.operands.end() && !takes_definition && !is_known(id)) {
      pending.push_back(*missing);
      continue;
    }
    if (!is_known(id)) copies_[id] = takes_definition ? copies_.at(node.operands[0]) : copy_one(id);
    pending.pop_back();
  }
  return copies_.at(root);
}

Batched MemberAxis::copy_one(NodeId id) {
  const ir::Node& node = from_[id];
  into_.current_debug_info().place = from_.debug_info(id).place;
  Operands in;
  NodeIds plain;
  for (NodeId operand : node.operands) plain.push_back(in.emplace_back(copies_.at(operand)).id);
  Batched result;
  if (node.op == Op::input) {
    result = inputs_(node.as<ir::Input>().slot, node);
  } else if (node.op == Op::random && members_.are_independent) {
    result = {
        into_.add(
            {Op::random, node.type, with_members(node.shape), {}, node.payload, node.variability}),
        true};
  } else if (std::ranges::none_of(in, &Batched::has_members)) {
    result = {into_.copy(from_, node, plain)};
  } else {
    result = node.op == Op::call ? call(id, in)[node.as<ir::CallResult>().output]
                                 : Batched{batched(id, in), true};
  }
  into_.name(result.id, from_.debug_info(id).name);
  return result;
}

NodeId MemberAxis::batched(NodeId id, const Operands& in) {
  ir::Node node = from_[id];
  const Shape shape = node.shape;
  if (node.is_reshape()) return into_.reshape(in[0].id, with_members(shape));
  if (node.op == Op::load && !node.gathers()) return spread(in[0], shape);
  if (node.op == Op::load) {
    ir::Indices indices{member_index(shape)};
    std::ranges::transform(node.indices(), std::back_inserter(indices), after_member_axis);
    return into_.load(in[0].id, indices, with_members(shape));
  }
  if (node.op == Op::lookup) return lookup(node, in);
  if (node.op == Op::place) return place(node, in);
  if (node.op == Op::convert) return into_.convert(in[0].id, node.type);
  if (auto* reduction = std::get_if<ir::Reduce>(&node.payload)) ++reduction->kept_axes;
  if (auto* update = std::get_if<ir::Update>(&node.payload))
    *update = {joined({0}, update->origin), joined({1}, update->steps)};
  for (std::size_t k = 0; k < in.size(); ++k)
    node.operands[k] = ir::is_scalar_op(node.op) ? beside(in[k], shape)
                                                 : spread(in[k], from_[node.operands[k]].shape);
  node.shape = with_members(shape);
  return into_.add(std::move(node));
}

NodeId MemberAxis::lookup(const ir::Node& node, const Operands& in) {
  NodeIds positions;
  if (in[0].has_members)
    positions.push_back(
        into_.position(Op::coordinate, member_index(node.shape), with_members(node.shape)));
  for (std::size_t k = 1; k < in.size(); ++k) positions.push_back(beside(in[k], node.shape));
  return into_.lookup(in[0].id, positions);
}

NodeId MemberAxis::place(const ir::Node& node, const Operands& in) {
  const auto& [where, axes] = node.as<ir::Place>();
  const NodeId base = spread(in[0], node.shape);
  const NodeId patch = spread(in[1], from_[node.operands[1]].shape);
  ir::Place moved{{joined({0}, where.origin), joined({1}, where.steps)}, axes};
  for (std::int64_t& axis : moved.axes) ++axis;
  const Shape whole = with_members(node.shape);
  if (std::none_of(in.begin() + 2, in.end(), std::mem_fn(&Batched::has_members))) {
    NodeIds operands{base, patch};
    for (std::size_t k = 2; k < in.size(); ++k) operands.push_back(in[k].id);
    return into_.add({Op::place, node.type, whole, operands, moved});
  }
  // Each member has its own position, so the patch is put at all of them, and then chosen at one.
  Shape everywhere = into_[patch].shape;
  for (const std::int64_t axis : moved.axes) everywhere[axis] = whole[axis];
  NodeId placed = into_.update(base, into_.broadcast(patch, everywhere), moved.where);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const NodeId own =
        into_.position(Op::coordinate, ir::identity_indices(whole)[moved.axes[k]], whole);
    placed = into_.scalar(
        Op::select, {into_.scalar(Op::equal, {own, beside(in[2 + k], node.shape)}), placed, base});
  }
  return placed;
}

NodeId MemberAxis::beside(const Batched& operand, const Shape& shape) {
  return !operand.has_members && into_[operand.id].is_uniform() ? operand.id
                                                                : spread(operand, shape);
}

NodeId MemberAxis::spread(const Batched& node, const Shape& shape) {
  if (node.has_members && into_[node.id].shape.size() == shape.size() + 1) return node.id;
  const std::tuple key{node.id, node.has_members, shape};
  if (!spread_.contains(key)) {
    const NodeId wide = spread_anew(node, shape);
    spread_[key] = wide;
  }
  return spread_.at(key);
}

NodeId MemberAxis::spread_anew(const Batched& given, const Shape& shape) {
  const ir::Node& node = into_[given.id];
  const Shape whole = with_members(shape);
  if (node.is_uniform() || node.op == Op::constant) return into_.load(given.id, {}, whole);
  const auto moved = [&](const ir::Index& index) {
    ir::Index own = given.has_members ? index : after_member_axis(index);
    own.scales.resize(whole.size());
    return own;
  };
  if (const auto* position = std::get_if<ir::Position>(&node.payload))
    return into_.position(node.op, moved(position->index), whole);
  const bool is_term = !given.has_members && std::ranges::count(term_shapes_, shape) > 0;
  const bool is_test =
      !node.is_storable() || (node.op == Op::convert && !into_[node.operands[0]].is_storable());
  // What memory cannot hold, or should not, is computed again for each member.
  if ((is_test || is_term) && (ir::is_scalar_op(node.op) || node.op == Op::lookup)) {
    ir::Node wide = node;
    wide.shape = whole;
    for (std::size_t k = node.whole_operands().size(); k < wide.operands.size(); ++k) {
      if (!into_[wide.operands[k]].is_uniform())
        wide.operands[k] = spread({wide.operands[k], given.has_members}, shape);
    }
    return into_.add(std::move(wide));
  }
  const bool reads_through = node.op == Op::load && (is_term || !node.gathers());
  ir::Indices indices;
  std::ranges::transform(reads_through ? node.indices() : ir::identity_indices(node.shape),
                         std::back_inserter(indices), moved);
  return into_.load(reads_through ? node.operands[0] : given.id, indices, whole);
}

}  // namespace pinion::transforms
