#include "optimizer/passes/layout_in_boxes.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <ranges>

#include "optimizer/kernel/region.hpp"
#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// The period of a node that is the same all along an axis, and of one that does not repeat.
constexpr std::int64_t any_period = 0;
constexpr std::int64_t no_period = -1;

std::int64_t common_period(std::int64_t a, std::int64_t b) {
  if (a == any_period || b == any_period) return a + b;
  return a == b ? a : no_period;
}

/// Says that cell i of the set `reader` is cell `offset + steps * i` of the set `source`. For an
/// update, the patch is the reader.
struct SetLink {
  NodeId reader;
  NodeId source;
  Shape offset;
  Shape steps;
  bool is_update = false;
};

/// Nodes that combine cell by cell, and so share a place.
struct NodeSet {
  Shape periods{};
  bool is_pinned = false;
  bool varies = false;
  bool has_approximate = false;
  std::vector<std::size_t> links{};
  std::optional<BoxPlace> place{};
  /// Whether `place` has its final origin.
  bool is_settled = false;
};

class BoxPlanner {
 public:
  explicit BoxPlanner(const ir::Computation& computation)
      : graph_(computation.graph), roots_(computation.roots), order_(needed_by(graph_, roots_)) {
    std::erase_if(order_, [&](NodeId id) { return graph_[id].is_uniform(); });
  }

  std::vector<std::optional<BoxPlace>> plan() {
    for (NodeId id : order_) join_operands(id);
    for (NodeId id : order_) describe(id);
    for (NodeId root : roots_) {
      if (sets_.contains(set_of(root))) sets_[set_of(root)].is_pinned = true;
    }
    choose_boxes();
    for (const SetLink& link : links_ | std::views::reverse) place_patch(link);
    for (auto& [id, set] : sets_) settle(id, set);

    std::vector<std::optional<BoxPlace>> places(graph_.size());
    bool has_change = false;
    for (NodeId id : order_) {
      if (has_no_place(graph_[id])) continue;
      places[id] = sets_.at(set_of(id)).place;
      has_change = has_change || (places[id] && places[id]->box != graph_[id].shape);
    }
    if (!has_change) places.clear();
    return places;
  }

 private:
  NodeId set_of(NodeId id) { return static_cast<NodeId>(members_.find_set(id)); }

  /// Returns the operands with axes that a node reads at its own position.
  NodeIds pointwise_operands(const ir::Node& node) const {
    NodeIds found;
    if (ir::is_scalar_op(node.op) || node.op == Op::lookup)
      found.assign(node.operands.begin() + std::ssize(node.whole_operands()), node.operands.end());
    if (node.op == Op::update) found = {node.operands[0]};
    std::erase_if(found, [&](NodeId id) { return graph_[id].is_uniform(); });
    return found;
  }

  void join_operands(NodeId id) {
    for (NodeId operand : pointwise_operands(graph_[id])) {
      if (!has_no_place(graph_[operand]) && !stays_at_origin(graph_[operand]))
        members_.union_set(id, operand);
    }
  }

  /// A slice of a cyclic padding repeats, and so does all that is computed from such slices.
  std::int64_t find_period(const ir::Node& node, std::size_t axis) const {
    if (is_translation(graph_, node)) {
      const ir::Index& index = node.indices()[axis];
      const ir::Interval range = index.range(node.shape);
      const std::int64_t of_source = periods_.at(node.operands[0])[axis];
      if (index.stays_inside(node.shape)) return of_source > 0 ? of_source : no_period;
      const bool wraps = (range.low >= 0 || index.low == ir::Edge::cyclic) &&
                         (range.high < index.extent || index.high == ir::Edge::cyclic);
      return wraps ? index.extent : no_period;
    }
    if (has_no_place(node)) {
      const auto ignores_axis = [&](const ir::Index& index) { return index.scales[axis] == 0; };
      return std::ranges::all_of(node.any_indices(), ignores_axis) ? any_period : no_period;
    }
    std::int64_t period = ir::is_scalar_op(node.op) ? any_period : no_period;
    for (NodeId operand : pointwise_operands(node))
      period = common_period(period, periods_.at(operand)[axis]);
    return period;
  }

  void describe(NodeId id) {
    const ir::Node& node = graph_[id];
    const std::size_t rank = node.shape.size();
    Shape periods;
    while (periods.size() < rank) periods.push_back(find_period(node, periods.size()));
    periods_[id] = periods;
    if (has_no_place(node)) return;

    NodeSet& set = sets_[set_of(id)];
    set.periods.resize(rank, any_period);
    std::ranges::transform(set.periods, periods, set.periods.begin(), common_period);
    set.is_pinned = set.is_pinned || stays_at_origin(node);
    set.varies = set.varies || node.varies();
    set.has_approximate = set.has_approximate || info_of(node.op).has(ir::OpInfo::approximate);
    for (NodeId operand : pointwise_operands(node)) {
      if (stays_at_origin(graph_[operand])) link({id, operand, Shape(rank), Shape(rank, 1)});
    }
    if (node.op == Op::update) {
      const auto& [origin, steps] = node.as<ir::Update>();
      link({node.operands[1], id, origin, steps, true});
    }
    if (!node.gathers() || graph_[node.operands[0]].shape.size() != rank ||
        !match_axes(node.indices(), graph_[node.operands[0]].shape))
      return;
    SetLink read{id, node.operands[0], {}, {}};
    for (const ir::Index& index : node.indices()) {
      const std::size_t axis = read.steps.size();
      if (index.divisor != 1 || index.first_axis().value_or(axis) != axis ||
          std::ranges::count(index.scales, 0) + 1 < std::ssize(index.scales))
        return;
      read.offset.push_back(index.offset);
      read.steps.push_back(node.shape[axis] == 1 ? 1 : index.scales[axis]);
    }
    link(std::move(read));
  }

  void link(SetLink link) {
    if (has_no_place(graph_[link.reader]) || has_no_place(graph_[link.source])) return;
    link.reader = set_of(link.reader);
    link.source = set_of(link.source);
    for (NodeId end : {link.reader, link.source}) sets_[end].links.push_back(links_.size());
    links_.push_back(std::move(link));
  }

  static bool is_unit(const Shape& steps) {
    return std::ranges::count(steps, 1) == std::ssize(steps);
  }

  /// Returns the length that a set needs on an axis if its repetitions are left out.
  std::int64_t one_period(NodeId id, std::size_t axis) const {
    const NodeSet& set = sets_.at(id);
    const std::int64_t length = graph_[id].shape[axis];
    return !set.is_pinned && set.periods[axis] > 0 ? std::min(length, set.periods[axis]) : length;
  }

  void choose_boxes() {
    boost::disjoint_sets_with_storage<> joined(graph_.size());
    for (const SetLink& link : links_) {
      if (is_unit(link.steps) && are_alike(graph_[link.reader].shape, graph_[link.source].shape))
        joined.union_set(link.reader, link.source);
    }
    std::map<std::size_t, NodeIds> boxes;
    for (const auto& [id, set] : sets_) boxes[joined.find_set(id)].push_back(id);
    for (const NodeIds& ids : boxes | std::views::values) {
      Shape box;
      while (box.size() < graph_[ids[0]].shape.size()) box.push_back(box_length(ids, box.size()));
      for (NodeId id : ids) {
        BoxPlace& place = sets_[id].place.emplace(BoxPlace::at_origin(box));
        for (std::size_t axis = 0; axis < box.size(); ++axis)
          place.repeats[axis] = graph_[id].shape[axis] > box[axis];
      }
    }
  }

  /// A set can leave out its repetitions only if one period fills the box.
  std::int64_t box_length(const NodeIds& ids, std::size_t axis) const {
    std::int64_t shortened = 0;
    std::int64_t whole = 0;
    for (NodeId id : ids) {
      shortened = std::max(shortened, one_period(id, axis));
      whole = std::max(whole, graph_[id].shape[axis]);
    }
    const auto fits = [&](NodeId id) {
      return graph_[id].shape[axis] <= shortened || one_period(id, axis) == shortened;
    };
    return std::ranges::all_of(ids, fits) && shortened >= std::min(whole, max_lanes) ? shortened
                                                                                     : whole;
  }

  /// Moves a small or strided patch, such as an edge row, into the box of its update.
  void place_patch(const SetLink& link) {
    const std::optional<BoxPlace>& whole = sets_.at(link.source).place;
    NodeSet& patch = sets_.at(link.reader);
    const Shape& shape = graph_[link.reader].shape;
    if (!link.is_update || !patch.varies || patch.is_pinned || patch.place->box == whole->box ||
        patch.place->box != shape || std::ranges::min(link.steps) < 1 || !is_unit(whole->steps))
      return;
    // A maths function must keep its vector width, on which its last bit can depend.
    if (patch.has_approximate && shape.back() < max_lanes && shape.back() != whole->box.back())
      return;
    patch.place = BoxPlace::at_origin(whole->box);
    patch.place->steps = link.steps;
  }

  /// Returns how far a set's origin can move along an axis.
  std::int64_t slack(NodeId id, std::size_t axis) const {
    const NodeSet& set = sets_.at(id);
    if (set.is_pinned || set.place->repeats[axis]) return 0;
    return set.place->box[axis] - 1 - set.place->steps[axis] * (graph_[id].shape[axis] - 1);
  }

  /// Each link to a settled set asks for the origin at which it needs no shift. An update has its
  /// way, since its shift would be a further stage. Otherwise the median keeps the shifts short.
  void settle(NodeId id, NodeSet& set) {
    BoxPlace& place = *set.place;
    for (std::size_t axis = 0; axis < place.box.size(); ++axis) {
      Shape wanted;
      for (const std::size_t number : set.links) {
        const SetLink& link = links_[number];
        const bool is_reader = link.reader == id;
        const NodeId other_id = is_reader ? link.source : link.reader;
        const NodeSet& other = sets_.at(other_id);
        if (other.place->box != place.box || (!other.is_settled && slack(other_id, axis) > 0))
          continue;
        wanted.push_back(other.place->origin[axis] + (is_reader ? 1 : -1) * link.offset[axis]);
        if (!link.is_update || !is_reader) continue;
        wanted = {wanted.back()};
        break;
      }
      if (wanted.empty()) continue;
      std::ranges::sort(wanted);
      const std::int64_t median = (wanted[(wanted.size() - 1) / 2] + wanted[wanted.size() / 2]) / 2;
      place.origin[axis] = std::clamp<std::int64_t>(median, 0, slack(id, axis));
    }
    set.is_settled = true;
  }

  const ir::Graph& graph_;
  const NodeIds& roots_;
  NodeIds order_;
  boost::disjoint_sets_with_storage<> members_{graph_.size()};
  /// Each set is filed under one of its nodes.
  std::map<NodeId, NodeSet> sets_;
  std::vector<SetLink> links_;
  std::unordered_map<NodeId, Shape> periods_;
};

}  // namespace

bool has_no_place(const ir::Node& node) {
  return node.op == Op::constant || (node.op == Op::load && !node.gathers()) ||
         std::holds_alternative<ir::Position>(node.payload);
}

bool stays_at_origin(const ir::Node& node) {
  return node.op == Op::input || node.op == Op::random || node.op == Op::add_points;
}

std::vector<std::optional<BoxPlace>> lay_out_in_boxes(const ir::Computation& computation) {
  const ir::Graph& graph = computation.graph;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (node.op == Op::update ||
        (is_translation(graph, node) && node.shape != graph[node.operands[0]].shape))
      return BoxPlanner(computation).plan();
  }
  return {};
}

}  // namespace pinion::optimizer
