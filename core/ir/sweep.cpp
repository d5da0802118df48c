#include "core/ir/sweep.hpp"

#include <map>
#include <unordered_map>

#include "core/ir/loop.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::ir {
namespace {

/// A sweep keeps at most this many earlier rows of an array in hardware registers.
constexpr std::int64_t max_lag = 8;
constexpr std::size_t max_accesses = 24;

/// Returns a shape without its axes of length 1.
Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Follows a loop's body from its roots, and notes for each node where it is read: as indices over
/// the lanes and then the iteration. Any step that fails clears `is_possible_`.
class SweepFinder {
 public:
  explicit SweepFinder(const Call& call)
      : call_(call), loop_(*call.loop()), graph_(loop_.body->graph), roots_(loop_.body->roots) {}

  std::optional<LoopAsSweep> find() {
    sweep_.count = *loop_.count;
    find_lanes();
    for (std::uint32_t slot = 0; slot < roots_.size() && is_possible_; ++slot) {
      if (graph_[roots_[slot]].op == Op::place) find_target(slot);
    }
    if (!is_possible_) return std::nullopt;
    LoopAsSweep found{.call = {}, .results = std::vector<std::uint32_t>(roots_.size())};
    NodeIds written;
    for (auto& [slot, array] : arrays_) {
      found.results[slot] = sweep_.writes.size();
      sweep_.writes.push_back({slot, array.target});
      written.push_back(array.value = patch_of(roots_[slot]));
    }
    std::map<std::uint32_t, NodeId> next_rows;
    for (std::uint32_t slot = 0; slot < roots_.size() && is_possible_; ++slot) {
      if (arrays_.contains(slot)) continue;
      const Indices at = at_lane(graph_[roots_[slot]].shape);
      if (!is_possible_) break;
      found.results[slot] = arrays_.size() + sweep_.finals.size();
      sweep_.finals.push_back(carried(slot, 0, at));
      next_rows[slot] = value_of(roots_[slot], at);
    }
    if (!is_possible_ || !(reads_rows_ || !arrays_.empty()) ||
        sweep_.reads.size() + sweep_.writes.size() > max_accesses)
      return std::nullopt;
    found.is_recurrence = !carried_.empty();
    found.call = finish(next_rows, written);
    return found;
  }

 private:
  /// A carried array that the body writes row by row.
  struct Array {
    Indices target{};
    /// The array's axis along which the rows advance.
    std::size_t axis = 0;
    NodeId value = 0;
  };

  NodeId fail() {
    is_possible_ = false;
    return body_.graph.constant(0, real_);
  }

  Shape reader() const { return joined(sweep_.lanes, {sweep_.count}); }

  /// The lanes are the cells of the largest row that the body writes or carries.
  void find_lanes() {
    for (NodeId root : roots_) {
      const Node& node = graph_[root];
      const Shape row = squeezed(graph_[node.op == Op::place ? node.operands[1] : root].shape);
      if (element_count(row) > element_count(sweep_.lanes)) sweep_.lanes = row;
    }
  }

  /// Returns each lane's position in a row that has the lanes' cells, or only one.
  Indices at_lane(const Shape& row) {
    if (element_count(row) > 1 && squeezed(row) != sweep_.lanes) is_possible_ = false;
    Indices indices;
    for (std::size_t axis = 0; const std::int64_t length : row) {
      const std::size_t rank = sweep_.lanes.size() + 1;
      indices.push_back(length == 1 || !is_possible_ ? Index::fixed(0, rank, length)
                                                     : Index::along(axis++, rank, length));
    }
    return indices;
  }

  /// Returns where a `place` node writes.
  Indices target_of(const Node& node) {
    const auto& [where, axes] = node.as<Place>();
    Indices target = at_lane(graph_[node.operands[1]].shape);
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
      for (std::int64_t& scale : target[axis].scales) scale *= where.steps[axis];
      target[axis].offset = where.origin[axis];
      target[axis].extent = node.shape[axis];
    }
    for (std::size_t k = 0; k < axes.size(); ++k) {
      const std::optional<Affine> position = as_affine(graph_, node.operands[2 + k]);
      if (!position) is_possible_ = false;
      target[axes[k]].offset = position.value_or(Affine{}).offset;
      target[axes[k]].scales.back() = position.value_or(Affine{}).step;
    }
    return target;
  }

  void find_target(std::uint32_t slot) {
    Array array{target_of(graph_[roots_[slot]])};
    NodeId base = roots_[slot];
    for (; graph_[base].op == Op::place; base = graph_[base].operands[0])
      is_possible_ = target_of(graph_[base]) == array.target && is_possible_;
    const auto advances = [](const Index& index) { return index.scales.back() != 0; };
    array.axis = std::ranges::find_if(array.target, advances) - array.target.begin();
    // A row of one cell may be written by every lane, which all give it the same value.
    const bool is_one_cell = element_count(graph_[graph_[roots_[slot]].operands[1]].shape) == 1;
    if (graph_[base].payload != Payload(Input{slot}) || array.axis == array.target.size() ||
        !is_slice(array.target,
                  is_one_cell ? joined(Shape(sweep_.lanes.size(), 1), {sweep_.count}) : reader()))
      is_possible_ = false;
    arrays_[slot] = std::move(array);
  }

  NodeId patch_of(NodeId place) {
    const NodeId patch = graph_[place].operands[1];
    const Indices at = at_lane(graph_[patch].shape);
    return is_possible_ ? value_of(patch, at) : fail();
  }

  /// Returns the number of the carried value that is a slot's row from `lag` iterations ago.
  std::uint32_t carried(std::uint32_t slot, std::int64_t lag, Indices initial) {
    const auto known = std::ranges::find(carried_, std::pair(slot, lag));
    if (known != carried_.end()) return known - carried_.begin();
    for (Index& index : initial) index.scales.back() = 0;
    carried_.emplace_back(slot, lag);
    sweep_.initial.push_back({slot, std::move(initial)});
    return carried_.size() - 1;
  }

  /// Until all carried values are known, they have the even slots, and the reads the odd ones.
  NodeId carried_input(std::uint32_t number) {
    return body_.graph.input(2 * number, real_, {}, Variability::each_step);
  }

  NodeId read(std::uint32_t slot, const Indices& at) {
    const Shape over = reader();
    const auto is_plain = [&](const Index& index) {
      return index.divisor == 1 && index.stays_inside(over);
    };
    if (!std::ranges::all_of(at, is_plain)) return fail();
    const bool advances =
        std::ranges::any_of(at, [](const Index& index) { return index.scales.back() != 0; });
    reads_rows_ = reads_rows_ || advances;
    const Sweep::Access access{slot, at};
    const auto number = std::ranges::find(sweep_.reads, access) - sweep_.reads.begin();
    if (number == std::ssize(sweep_.reads)) sweep_.reads.push_back(access);
    return body_.graph.input(2 * number + 1, real_, {},
                             advances ? Variability::each_step : Variability::on_request);
  }

  /// Reads a carried array, as it is after the `place` node `id`, or before any if that is an
  /// input.
  NodeId row_of(NodeId id, const Indices& at) {
    NodeId base = id;
    while (graph_[base].op == Op::place) base = graph_[base].operands[0];
    const auto* input = std::get_if<Input>(&graph_[base].payload);
    if (input == nullptr || !arrays_.contains(input->slot)) return fail();
    const Array& array = arrays_.at(input->slot);
    const Index& written = array.target[array.axis];
    const Interval rows = written.range(reader());
    const Interval wanted = at[array.axis].range(reader());
    if (wanted.high < rows.low || wanted.low > rows.high) return read(input->slot, at);
    if (at[array.axis].scales != written.scales) return fail();
    const std::int64_t step = written.scales.back();
    const std::int64_t distance = written.offset - at[array.axis].offset;
    const std::int64_t lag = distance / step;
    if (distance % step != 0 || lag < 0 || (lag == 0 && id == base)) return read(input->slot, at);

    const auto earlier = [&](std::int64_t iterations) {
      Indices indices = array.target;
      for (Index& index : indices) index.offset -= iterations * index.scales.back();
      return indices;
    };
    const auto is_inside = [&](const Index& index) { return index.stays_inside(reader()); };
    if (lag > max_lag || at != earlier(lag) || !std::ranges::all_of(at, is_inside)) return fail();
    if (lag == 0) return patch_of(id);
    std::uint32_t number = 0;
    for (std::int64_t k = 1; k <= lag; ++k) number = carried(input->slot, k, earlier(k));
    return carried_input(number);
  }

  NodeId input_at(NodeId id, const Indices& at) {
    const std::uint32_t slot = graph_[id].as<Input>().slot;
    if (slot >= roots_.size()) return read(slot, at);
    if (arrays_.contains(slot)) return row_of(id, at);
    return at == at_lane(graph_[id].shape) ? carried_input(carried(slot, 0, at)) : fail();
  }

  NodeId load_at(const Node& load, const Indices& at) {
    const Shape& source = graph_[load.operands[0]].shape;
    if (load.is_reshape() && squeezed(source) == squeezed(load.shape)) {
      Indices moved;
      auto next = at.begin();
      for (const std::int64_t length : source) {
        while (length > 1 && next->extent == 1) ++next;
        moved.push_back(length == 1 ? Index::fixed(0, reader().size(), 1) : *next++);
      }
      return value_of(load.operands[0], moved);
    }
    if (!match_axes(load.indices(), source)) return fail();
    Indices moved;
    for (const Index& index : load.indices()) {
      const std::optional<Index> direct = compose(index, at, reader());
      if (!direct || direct->divisor != 1 || !direct->stays_inside(reader())) return fail();
      moved.push_back({direct->scales, direct->offset, direct->extent});
    }
    return value_of(load.operands[0], moved);
  }

  NodeId lookup_at(const Node& lookup, const Indices& at) {
    Indices moved;
    for (const std::int64_t extent : graph_[lookup.operands[0]].shape) {
      std::optional<Affine> position = as_affine(graph_, lookup.operands[1 + moved.size()]);
      if (!position) return fail();
      position->scales.resize(at.size());
      Index index = compose({position->scales, position->offset, extent}, at, reader()).value();
      index.scales.back() += position->step;
      if (!index.stays_inside(reader())) return fail();
      moved.push_back(std::move(index));
    }
    return value_of(lookup.operands[0], moved);
  }

  NodeId compute(NodeId id, const Indices& at) {
    const Node& node = graph_[id];
    switch (node.op) {
      case Op::constant: return body_.graph.constant(node.as<Constant>().value, node.type);
      case Op::time: return body_.graph.add(node);
      case Op::input: return input_at(id, at);
      case Op::place: return row_of(id, at);
      case Op::load: return load_at(node, at);
      case Op::lookup: return lookup_at(node, at);
      default: break;
    }
    if (!is_scalar_op(node.op) || node.op == Op::store) return fail();
    Node scalar = node;
    scalar.shape.clear();
    for (NodeId& operand : scalar.operands)
      operand = value_of(operand, graph_[operand].is_uniform() ? Indices{} : at);
    return is_possible_ ? body_.graph.add(std::move(scalar)) : fail();
  }

  NodeId value_of(NodeId id, const Indices& at) {
    constexpr int max_depth = 400;
    for (const auto& [where, value] : known_[id]) {
      if (where == at) return value;
    }
    if (!is_possible_ || depth_ > max_depth) return fail();
    ++depth_;
    const NodeId value = compute(id, at);
    --depth_;
    known_[id].emplace_back(at, value);
    return value;
  }

  std::shared_ptr<const Call> finish(const std::map<std::uint32_t, NodeId>& next_rows,
                                     const NodeIds& written) {
    for (const auto& [slot, lag] : carried_) {
      if (lag > 1) {
        body_.roots.push_back(carried_input(carried(slot, lag - 1, {})));
      } else {
        body_.roots.push_back(lag == 0 ? next_rows.at(slot) : arrays_.at(slot).value);
      }
    }
    body_.roots.insert(body_.roots.end(), written.begin(), written.end());
    sweep_.body = std::make_shared<const Computation>(
        rewrite(body_, [&](Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
          const auto* input = std::get_if<Input>(&body_.graph[id].payload);
          if (input == nullptr) return std::nullopt;
          return into.input(input->slot / 2 + input->slot % 2 * carried_.size(), body_.graph[id]);
        }));
    Call call{.name = "a sweep", .what = sweep_, .inputs = call_.inputs};
    for (const Sweep::Access& write : sweep_.writes)
      call.outputs.push_back(call_.inputs[write.operand]);
    call.outputs.insert(call.outputs.end(), sweep_.finals.size(), {sweep_.lanes});
    return std::make_shared<const Call>(std::move(call));
  }

  const Call& call_;
  const Loop& loop_;
  const Graph& graph_;
  const NodeIds& roots_;
  Type real_ = graph_[roots_[0]].type;
  bool is_possible_ = true;
  bool reads_rows_ = false;
  int depth_ = 0;
  Sweep sweep_;
  Computation body_;
  std::map<std::uint32_t, Array> arrays_;
  /// For each carried number, its slot of the loop, and how many iterations ago it was written.
  /// That is 0 for a row that the loop itself carries.
  std::vector<std::pair<std::uint32_t, std::int64_t>> carried_;
  std::unordered_map<NodeId, std::vector<std::pair<Indices, NodeId>>> known_;
};

}  // namespace

std::optional<LoopAsSweep> as_sweep(const Call& loop) {
  const Loop& what = *loop.loop();
  if (what.count.value_or(0) < 2 || what.count_operand || what.condition) return std::nullopt;
  return SweepFinder(loop).find();
}

}  // namespace pinion::ir
