#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// Says that a coarse node is a slice of a fine one: its cell i is the fine cell `steps * i`.
struct FineForm {
  NodeId fine;
  Shape steps;
};

/// Returns an index of a coarse node as an index of the fine one, if the steps divide its scales.
std::optional<ir::Index> on_fine_grid(ir::Index index, const Shape& steps) {
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    if (index.scales[axis] % steps[axis] != 0) return std::nullopt;
    index.scales[axis] /= steps[axis];
  }
  return index;
}

class RestrictionFuser {
 public:
  explicit RestrictionFuser(const Computation& computation) : from_(computation.graph) {
    for (NodeId id : needed_by(from_, computation.roots)) {
      for (NodeId operand : std::set(from_[id].operands.begin(), from_[id].operands.end()))
        ++users_[operand];
    }
  }

  bool has_found_any() const { return !forms_.empty(); }

  /// Slices that only feed a larger restriction are left unused, and the next pass drops them.
  std::optional<NodeId> operator()(ir::Graph& into, NodeId id, const NodeIds& in) {
    const ir::Node& node = from_[id];
    const std::optional<FineForm> form =
        node.gathers() ? of_load(into, node, in[0]) : of_scalar(into, node, in);
    if (!form) return std::nullopt;
    forms_.emplace(id, *form);
    if (!node.is_storable()) return std::nullopt;
    ir::Indices indices = ir::identity_indices(into[form->fine].shape);
    for (std::size_t axis = 0; axis < indices.size(); ++axis)
      indices[axis].scales[axis] = form->steps[axis];
    return into.add({Op::slice, node.type, node.shape, {form->fine}, ir::Load{indices}});
  }

 private:
  std::optional<FineForm> of_load(ir::Graph& into, const ir::Node& load, NodeId source) const {
    const ir::Node& fine = from_[load.operands[0]];
    // Past this, most of the work on the fine grid would be thrown away.
    constexpr std::int64_t max_step = 4;
    if (!fine.varies() || fine.is_given() || fine.op == Op::call || fine.is_sink() ||
        forms_.contains(load.operands[0]) || fine.shape.size() != load.shape.size() ||
        !match_axes(load.indices(), fine.shape))
      return std::nullopt;
    Shape steps;
    ir::Indices shifts = load.indices();
    for (ir::Index& index : shifts) {
      const std::size_t axis = steps.size();
      const std::int64_t step = steps.emplace_back(std::exchange(index.scales[axis], 1));
      const std::int64_t spare = index.extent - 1 - step * (load.shape[axis] - 1);
      if (step < 1 || step > max_step || !index.follows(axis) || spare < 0 ||
          std::max(spare, std::abs(index.offset)) > max_stencil_radius)
        return std::nullopt;
    }
    if (element_count(steps) == 1) return std::nullopt;
    return FineForm{into.load(source, shifts, fine.shape), steps};
  }

  std::optional<FineForm> of_scalar(ir::Graph& into, const ir::Node& node, NodeIds in) const {
    // A maths function must keep its vector width, on which its last bit can depend.
    if (!ir::is_scalar_op(node.op) || node.op == Op::store ||
        info_of(node.op).has(ir::OpInfo::approximate))
      return std::nullopt;
    const auto known =
        std::ranges::find_if(node.operands, [&](NodeId id) { return forms_.contains(id); });
    if (known == node.operands.end()) return std::nullopt;
    // A sum with several users is stored once, and they scale it on the coarse grid.
    const auto is_other_grid = [&](NodeId id) {
      return id != *known && !from_[id].is_uniform() && from_[id].op != Op::constant;
    };
    if (!from_[*known].gathers() && from_[*known].is_storable() && users_[*known] > 1 &&
        std::ranges::none_of(node.operands, is_other_grid))
      return std::nullopt;
    const FineForm& like = forms_.at(*known);
    const Shape& shape = into[like.fine].shape;
    for (std::size_t k = 0; k < in.size(); ++k) {
      const ir::Node& operand = from_[node.operands[k]];
      const auto form = forms_.find(node.operands[k]);
      const auto* position = std::get_if<ir::Position>(&operand.payload);
      const auto index =
          position != nullptr ? on_fine_grid(position->index, like.steps) : std::nullopt;
      if (form != forms_.end() && form->second.steps == like.steps &&
          into[form->second.fine].shape == shape) {
        in[k] = form->second.fine;
      } else if (index) {
        in[k] = into.position(operand.op, *index, shape);
      } else if (operand.op == Op::constant) {
        in[k] = into.constant(operand.as<ir::Constant>().value, operand.type);
      } else if (!operand.is_uniform()) {
        return std::nullopt;
      }
    }
    return FineForm{into.broadcast(into.scalar_like(node, in), shape), like.steps};
  }

  const ir::Graph& from_;
  std::vector<int> users_ = std::vector<int>(from_.size());
  std::unordered_map<NodeId, FineForm> forms_;
};

}  // namespace

std::optional<Computation> fuse_restrictions(const Computation& computation) {
  RestrictionFuser fuser(computation);
  Computation fused = rewrite(computation, std::ref(fuser));
  return fuser.has_found_any() ? std::optional(std::move(fused)) : std::nullopt;
}

}  // namespace pinion::optimizer
