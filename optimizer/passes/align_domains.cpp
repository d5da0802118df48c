#include <algorithm>
#include <unordered_map>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/layout_in_boxes.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::Edge;
using ir::Index;
using ir::Indices;
using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// Returns the position in a node of each cell of its box.
Indices positions_in_node(const BoxPlace& place, const Shape& shape) {
  Indices indices = ir::identity_indices(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    indices[axis].offset = -place.origin[axis];
    indices[axis].divisor = place.steps[axis];
  }
  return indices;
}

/// Returns an index of a node as an index of its box. Only the node's own cells must agree, so a
/// step can be divided out of a scale that is its multiple.
std::optional<Index> moved_index(Index index, const BoxPlace& place) {
  for (std::size_t axis = 0; axis < index.scales.size(); ++axis) {
    if (index.scales[axis] % place.steps[axis] != 0) return std::nullopt;
    index.scales[axis] /= place.steps[axis];
    index.offset -= index.scales[axis] * place.origin[axis];
  }
  return index;
}

/// One way in which a stencil reads along an axis.
struct Shift {
  Index index;
  /// For all but the usual way, the one position in the box to which it applies.
  std::optional<std::int64_t> only_at{};
};

class Aligner {
 public:
  Aligner(const Computation& computation, std::vector<std::optional<BoxPlace>> places)
      : from_(computation.graph), roots_(computation.roots), places_(std::move(places)) {}

  Computation run() {
    for (NodeId id : needed_by(from_, roots_)) {
      const ir::DebugInfo& debug_info = from_.debug_info(id);
      into_.current_debug_info() = {.place = debug_info.place, .step = debug_info.step};
      made_[id] = make(id);
      into_.name(made_[id], debug_info.name);
    }
    for (NodeId root : roots_) {
      NodeId value = made_.at(root);
      // A root's plane keeps only the root's own cells, so no other value may be read from it.
      if (into_[value].shape != from_[root].shape) {
        into_.current_debug_info() = from_.debug_info(root);
        const ir::Node& node = into_[value];
        value =
            into_.add({Op::copy, node.type, node.shape, {value}, ir::Copy{result_.roots.size()}});
      }
      result_.roots.push_back(value);
    }
    into_.current_debug_info() = {};
    return std::move(result_);
  }

 private:
  /// Returns the node in its place if it has one, and else in its own shape.
  NodeId make(NodeId id) {
    const ir::Node& node = from_[id];
    if (const std::optional<BoxPlace>& place = places_[id]) {
      if (const std::optional<NodeId> placed = make_at(id, *place)) return *placed;
      return into_.load(make_unmoved(id), positions_in_node(*place, node.shape), place->box);
    }
    return make_unmoved(id);
  }

  std::optional<NodeId> make_at(NodeId id, const BoxPlace& place) {
    ir::Node node = from_[id];
    if (node.op == Op::load) return load_at(node, place);
    if (node.op == Op::update) return update_at(node, place);
    if (!ir::is_scalar_op(node.op) && node.op != Op::lookup && !stays_at_origin(node))
      return std::nullopt;
    if (auto* random = std::get_if<ir::Random>(&node.payload); random && node.shape != place.box)
      random->numbered_as = node.shape;
    NodeIds operands;
    for (NodeId operand : node.operands) {
      const bool is_whole = operands.size() < node.whole_operands().size();
      operands.push_back(is_whole ? unmoved(operand) : at(operand, place));
    }
    node.shape = place.box;
    return into_.copy(from_, std::move(node), operands);
  }

  /// Returns a node at any place in any box.
  NodeId at(NodeId id, const BoxPlace& place) {
    const ir::Node& node = from_[id];
    if (node.is_uniform() || places_[id] == place) return made_.at(id);
    if (node.op == Op::constant)
      return into_.constant(node.as<ir::Constant>().value, node.type, place.box);
    if (node.op == Op::load && !node.gathers())
      return into_.broadcast(made_.at(node.operands[0]), place.box);
    if (const auto* position = std::get_if<ir::Position>(&node.payload))
      return into_.position(node.op, strided_index(position->index, place), place.box);
    if (const auto shifted = shift(id, ir::identity_indices(node.shape), node.shape, place))
      return *shifted;
    return into_.load(unmoved(id), positions_in_node(place, node.shape), place.box);
  }

  /// Works like `moved_index`, but takes any steps, by multiplying the whole index by them.
  static Index strided_index(Index index, const BoxPlace& place) {
    if (const std::optional<Index> moved = moved_index(index, place)) return *moved;
    const std::int64_t factor = element_count(place.steps);
    for (std::int64_t& scale : index.scales) scale *= factor;
    index.offset *= factor;
    index.divisor *= factor;
    return moved_index(index, place).value();
  }

  NodeId load_at(const ir::Node& load, const BoxPlace& place) {
    const NodeId source = load.operands[0];
    if (const auto shifted = shift(source, load.indices(), load.shape, place)) return *shifted;
    if (place == BoxPlace::at_origin(load.shape) && load.is_reshape())
      return into_.reshape(unmoved(source), load.shape);
    auto [stored, indices] = find_source(load);
    for (Index& index : indices) index = strided_index(index, place);
    return into_.load(stored, indices, place.box);
  }

  NodeId update_at(const ir::Node& node, const BoxPlace& place) {
    ir::Update where = node.as<ir::Update>();
    const NodeId patch = node.operands[1];
    BoxPlace of_patch = BoxPlace::at_origin(place.box);
    for (std::size_t axis = 0; axis < place.box.size(); ++axis) {
      of_patch.origin[axis] = where.origin[axis] =
          place.origin[axis] + place.steps[axis] * where.origin[axis];
      of_patch.steps[axis] = where.steps[axis] *= place.steps[axis];
    }
    const NodeId base = at(node.operands[0], place);
    if (std::ranges::min(where.steps) < 1) return into_.update(base, unmoved(patch), where);
    return select_cells(into_, where, from_[patch].shape, at(patch, of_patch), base);
  }

  /// Returns a read of `source` as stencils in the reader's box, if both are in that box.
  std::optional<NodeId> shift(NodeId source, const Indices& indices, const Shape& reader,
                              const BoxPlace& place) {
    const std::optional<BoxPlace>& there = places_[source];
    if (!there || there->box != place.box || !match_axes(indices, from_[source].shape))
      return std::nullopt;
    std::vector<std::vector<Shift>> ways;
    for (const Index& index : indices) {
      ways.push_back(find_shifts(index, ways.size(), reader, place, *there));
      if (ways.back().empty()) return std::nullopt;
    }
    return combine(made_.at(source), ways, {});
  }

  /// Returns the shifts along one axis, with the usual one first, or none if stencils cannot do it.
  static std::vector<Shift> find_shifts(const Index& index, std::size_t axis, const Shape& reader,
                                        const BoxPlace& here, const BoxPlace& there) {
    const std::int64_t length = here.box[axis];
    Index wanted = Index::fixed(index.offset, reader.size(), index.extent);
    wanted.scales[axis] =
        reader[axis] == 1 ? index.scales[axis] : here.steps[axis] / there.steps[axis];
    if (index.scales != wanted.scales || index.divisor != 1 ||
        (reader[axis] > 1 && here.steps[axis] % there.steps[axis] != 0))
      return {};
    const auto shift_at = [&](std::int64_t position, std::int64_t read) {
      Index shifted = Index::along(axis, reader.size(), length);
      shifted.offset = there.origin[axis] + there.steps[axis] * read - here.origin[axis] -
                       here.steps[axis] * position;
      if (there.repeats[axis] || std::abs(shifted.offset) > max_stencil_radius) {
        shifted.offset = floor_mod(shifted.offset + length / 2, length) - length / 2;
        shifted.low = shifted.high = Edge::cyclic;
      }
      return shifted;
    };
    std::vector<Shift> all{{shift_at(0, index.offset)}};
    Index& usual = all[0].index;
    const bool has_rules = index.low != Edge::any || index.high != Edge::any;
    if (has_rules && index.extent == length && usual.low == Edge::any) {
      usual.low = index.low;
      usual.high = index.high;
    } else if (has_rules) {
      const auto add_case = [&](std::int64_t position) {
        const std::int64_t raw = index.offset + index.scales[axis] * position;
        if (raw >= 0 && raw < index.extent) return false;
        if ((raw < 0 ? index.low : index.high) != Edge::any)
          all.push_back({shift_at(position, index.resolve(raw)),
                         here.origin[axis] + here.steps[axis] * position});
        return std::ssize(all) <= 2 * max_stencil_radius + 1;
      };
      std::int64_t first = 0;
      while (first < reader[axis] && add_case(first)) ++first;
      for (std::int64_t last = reader[axis] - 1; last > first && add_case(last);) --last;
      // A reader that repeats has no cells of its own for the positions past one period.
      if (here.repeats[axis] || std::ssize(all) > 2 * max_stencil_radius + 1) return {};
    }
    const auto is_far = [](const Shift& one) {
      return std::abs(one.index.offset) > max_stencil_radius;
    };
    return std::ranges::any_of(all, is_far) ? std::vector<Shift>{} : all;
  }

  /// Selects by position among the stencils that `ways` allows on the axes past those of `chosen`.
  NodeId combine(NodeId source, const std::vector<std::vector<Shift>>& ways,
                 const Indices& chosen) {
    const Shape& box = into_[source].shape;
    const std::size_t axis = chosen.size();
    if (axis == box.size()) return into_.load(source, chosen, box);
    NodeId value = 0;
    for (const auto& [index, only_at] : ways[axis]) {
      Indices longer = chosen;
      longer.push_back(index);
      const NodeId read = combine(source, ways, longer);
      ir::Update layer{Shape(box.size()), Shape(box.size(), 1)};
      layer.origin[axis] = only_at.value_or(0);
      Shape counts = box;
      counts[axis] = 1;
      value = only_at ? select_cells(into_, layer, counts, read, value) : read;
    }
    return value;
  }

  /// Returns the position in its box of each cell of a node that has a place.
  Indices positions_in_box(NodeId id) const {
    const BoxPlace& place = *places_[id];
    Indices indices = ir::identity_indices(place.box);
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      indices[axis].scales[axis] = place.steps[axis];
      indices[axis].offset = place.origin[axis];
      if (place.repeats[axis]) indices[axis].low = indices[axis].high = Edge::cyclic;
    }
    return indices;
  }

  /// Returns a node in its own shape.
  NodeId unmoved(NodeId id) {
    const ir::Node& node = from_[id];
    if (!places_[id]) return made_.at(id);
    if (node.op == Op::input) return into_.input(node.as<ir::Input>().slot, node);
    return into_.load(made_.at(id), positions_in_box(id), node.shape);
  }

  /// Returns the node that a load or a slice is to read, and the indices. It reads a box directly
  /// if it can, which saves a copy in the source's own shape.
  std::pair<NodeId, Indices> find_source(const ir::Node& reader) {
    const NodeId source = reader.operands[0];
    const bool is_in_memory = from_[source].op == Op::input && reader.op == Op::load;
    if (!places_[source] || is_in_memory || !match_axes(reader.indices(), from_[source].shape))
      return {unmoved(source), reader.indices()};
    Indices direct;
    for (const Index& in_box : positions_in_box(source)) {
      const std::optional<Index> index = compose(in_box, reader.indices(), reader.shape);
      if (!index) return {unmoved(source), reader.indices()};
      direct.push_back(*index);
    }
    if (reader.op == Op::slice && !is_slice(direct, reader.shape))
      return {unmoved(source), reader.indices()};
    return {made_.at(source), direct};
  }

  NodeId make_unmoved(NodeId id) {
    ir::Node node = from_[id];
    if (node.op == Op::slice || (node.gathers() && !node.is_reshape())) {
      auto [source, indices] = find_source(node);
      node.payload = ir::Load{std::move(indices)};
      return into_.copy(from_, std::move(node), {source});
    }
    NodeIds operands;
    for (NodeId operand : node.operands) operands.push_back(unmoved(operand));
    if (node.op != Op::read_points && node.op != Op::pool) return into_.copy(from_, node, operands);

    const NodeId source = node.operands.back();
    if (!places_[source] || !are_alike(from_[source].shape, places_[source]->box) ||
        std::ranges::count(places_[source]->repeats, true) > 0)
      return into_.copy(from_, node, operands);
    const Shape& box = places_[source]->box;
    operands.back() = at(source, BoxPlace::at_origin(box));
    if (node.op == Op::read_points) return into_.copy(from_, node, operands);
    // The patches of the box are those of the source, once the other cells count for nothing.
    const auto& [combiner, patch] = node.as<ir::Pool>();
    const NodeId nothing = into_.constant(ir::identity_of(combiner), node.type);
    const NodeId masked = select_cells(into_, {Shape(box.size()), Shape(box.size(), 1)},
                                       from_[source].shape, operands[0], nothing);
    std::ranges::transform(box, patch, node.shape.begin(), ceil_div);
    return into_.load(into_.copy(from_, node, {masked}), ir::identity_indices(node.shape),
                      from_[id].shape);
  }

  const ir::Graph& from_;
  const NodeIds& roots_;
  std::vector<std::optional<BoxPlace>> places_;
  Computation result_;
  ir::Graph& into_ = result_.graph;
  std::unordered_map<NodeId, NodeId> made_;
};

}  // namespace

std::optional<Computation> align_domains(const Computation& computation) {
  std::vector<std::optional<BoxPlace>> places = lay_out_in_boxes(computation);
  if (places.empty()) return std::nullopt;
  // Copying the result drops the nodes that were made on the way but are not needed.
  return rewrite(Aligner(computation, std::move(places)).run(), {});
}

}  // namespace pinion::optimizer
