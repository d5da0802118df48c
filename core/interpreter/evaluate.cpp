#include "core/interpreter/evaluate.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <unordered_map>

#include "core/interpreter/calls.hpp"
#include "core/ir/loop.hpp"
#include "core/ir/surrogate.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/parallel.hpp"

namespace pinion::interpreter {
namespace {

using ir::Node;
using ir::NodeId;
using ir::NodeIds;
using ir::Op;

std::int64_t linear(const Shape& position, const Shape& shape, std::size_t axes) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) offset = offset * shape[axis] + position[axis];
  return offset;
}

/// Stored results depend on this definition (see docs/reference/language.md), so it must never
/// change.
double random_value(const Node& node, const Shape& position, std::int64_t time) {
  const std::int64_t column = position.empty() ? 0 : position.back();
  const std::int64_t row = position.empty() ? 0 : linear(position, node.shape, position.size() - 1);
  const std::uint64_t key = node.as<ir::Random>().key;
  const auto word = [](auto value) { return static_cast<std::uint32_t>(value); };
  const auto words =
      r123::Philox4x32{}({{word(column / 4), word(row), word(time), word(time >> 32)}},
                         {{word(key), word(key >> 32)}});
  return (words[column % 4] >> 8) * 0x1p-24;
}

/// Combines pairwise and in double, so that long sums stay accurate.
double combine(Op combiner, const double* first, std::size_t count, std::size_t stride) {
  if (count == 1) return *first;
  const std::size_t half = count / 2;
  return ir::apply(combiner, ir::Type::f64, combine(combiner, first, half, stride),
                   combine(combiner, first + half * stride, count - half, stride));
}

struct Changeable : std::default_delete<ir::Numbers> {};

class Evaluator {
 public:
  Evaluator(const ir::Graph& graph, const Environment& environment)
      : graph_(graph), environment_(environment) {}

  /// Every call must have the same roots.
  std::vector<Values> run(const NodeIds& roots) {
    if (schedule_.empty()) schedule_ = schedule_for(roots);
    for (const auto& [id, dropped] : schedule_) {
      dropped_ = &dropped;
      known_[id] = compute(id);
      for (NodeId source : dropped) known_.erase(source);
    }
    std::vector<Values> results;
    for (NodeId root : roots) results.push_back(known_.at(root));
    known_.clear();
    outputs_.clear();
    loop_results_.clear();
    return results;
  }

  std::int64_t most_elements_held(const NodeIds& roots) const {
    const auto size = [&](NodeId id) {
      return graph_[id].op == Op::input ? 0 : element_count(graph_[id].shape);
    };
    std::int64_t held = 0;
    std::int64_t most = 0;
    for (const auto& [id, dropped] : schedule_for(roots)) {
      const ir::Loop* loop = graph_.loop_of(id);
      const std::int64_t inside =
          loop == nullptr
              ? 0
              : Evaluator(loop->body->graph, environment_).most_elements_held(loop->body->roots);
      most = std::max(most, (held += size(id)) + inside);
      for (NodeId source : dropped) held -= size(source);
    }
    return most;
  }

 private:
  /// Nodes in the order of computing, each with those of which it is the last reader.
  using Schedule = std::vector<std::pair<NodeId, NodeIds>>;

  Schedule schedule_for(const NodeIds& roots) const {
    const NodeIds order = whole_nodes(roots);
    std::unordered_map<NodeId, int> readers;
    for (NodeId root : roots) ++readers[root];
    for (NodeId id : order) {
      for (NodeId source : sources_of(id)) ++readers[source];
    }
    Schedule schedule;
    for (NodeId id : order) {
      NodeIds& dropped = schedule.emplace_back(id, NodeIds{}).second;
      for (NodeId source : sources_of(id)) {
        if (--readers[source] == 0) dropped.push_back(source);
      }
    }
    return schedule;
  }

  bool skips_surrogate(const Node& node) const {
    return ir::has_surrogate(graph_, node) && graph_[node.operands[1]].shape == node.shape;
  }

  /// The nodes whose whole values `compute(id)` reads.
  NodeIds sources_of(NodeId id) const {
    const Node& node = graph_[id];
    if (node.op == Op::choice) return {node.operands[0]};
    if (graph_.rule_of(id) != nullptr) return {node.operands[node.as<ir::CallResult>().output]};
    if (skips_surrogate(node)) return {node.operands[1]};
    if (node.op != Op::fold) return node.operands;
    const NodeIds body = ir::fold_body(graph_, node);
    NodeIds sources = node.operands;
    for (NodeId part : body) {
      sources.insert(sources.end(), graph_[part].operands.begin(), graph_[part].operands.end());
    }
    std::erase_if(sources, [&](NodeId source) { return std::ranges::count(body, source) > 0; });
    for (NodeId part : body) {
      if (graph_[part].op == Op::load || graph_[part].op == Op::lookup)
        sources.push_back(graph_[part].operands[0]);
    }
    return sources;
  }

  NodeIds whole_nodes(const NodeIds& roots) const {
    NodeIds order = ir::needed_by(graph_, roots);
    std::unordered_map<NodeId, bool> wanted;
    for (NodeId root : roots) wanted[root] = true;
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      if (!wanted[*id]) continue;
      for (NodeId source : sources_of(*id)) wanted[source] = true;
    }
    std::erase_if(order, [&](NodeId id) { return !wanted[id]; });
    return order;
  }

  Values compute(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::input) return environment_.input(node.as<ir::Input>().slot);
    if (node.op == Op::choice || graph_.rule_of(id) != nullptr || skips_surrogate(node))
      return known_.at(sources_of(id)[0]);
    if (graph_.loop_of(id) != nullptr) return loop_result(id);
    if (node.op == Op::place) return place(node);
    ir::Numbers result;
    if (node.op == Op::table || node.op == Op::call) {
      result = node.op == Op::table ? graph_.table_of(id)->all(node.shape) : take_output(id);
      for (double& value : result) value = ir::convert(value, node.type);
    } else if (node.op == Op::reduce) {
      result = reduce(node);
    } else if (node.op == Op::fold) {
      result = fold(node);
    } else if (node.op == Op::update) {
      result = *known_.at(node.operands[0]);
      write_patch(node, node.as<ir::Update>(), result);
    } else if (node.op == Op::argument) {
      ir::reject_escaped_argument();
    } else if (node.is_sink() || node.op == Op::add_points) {
      throw Error("only a device can compute " + std::string(name_of(node.op)));
    } else {
      result = sweep(node, node.shape, {}, {});
    }
    return std::make_shared<const ir::Numbers>(std::move(result));
  }

  /// Returns one result of a loop, which runs when the first of its results is wanted.
  Values loop_result(NodeId id) {
    const Node& node = graph_[id];
    const auto& [call, output] = node.as<ir::CallResult>();
    std::vector<Values>& slots = loop_results_[{call, node.operands}];
    if (slots.empty()) {
      for (NodeId operand : node.operands) slots.push_back(known_.at(operand));
      run_loop(*graph_.loop_of(id), slots);
      slots.resize(graph_.loop_of(id)->body->roots.size());
    }
    return std::move(slots[output]);
  }

  void run_loop(const ir::Loop& loop, std::vector<Values>& slots) const {
    const std::size_t carried = loop.body->roots.size();
    double count = loop.count ? static_cast<double>(*loop.count) : INFINITY;
    if (loop.count_operand) count = slots[*loop.count_operand]->front();
    Environment inner = environment_;
    // A carried value is handed over, so that a row can be written into it without a copy.
    inner.input = [&](std::uint32_t slot) {
      return slot < carried ? std::move(slots[slot]) : slots[slot];
    };
    Evaluator body(loop.body->graph, inner);
    for (inner.time = 0; static_cast<double>(inner.time) < count; ++inner.time) {
      if (loop.condition && slots[*loop.condition]->front() == 0) return;
      if (!loop.is_bounded() && inner.time == inner.max_iterations) throw EndlessLoop(loop.place);
      if (inner.stop.stop_requested()) throw Error("the simulation ended during a loop");
      std::ranges::move(body.run(loop.body->roots), slots.begin());
    }
  }

  /// Returns one result of a call. The call is made when the first of its results is wanted.
  ir::Numbers take_output(NodeId id) {
    const Node& node = graph_[id];
    const auto& [call, output] = node.as<ir::CallResult>();
    std::vector<ir::Numbers>& outputs = outputs_[{call, node.operands}];
    if (outputs.empty()) {
      std::vector<Values> operands;
      for (NodeId operand : node.operands) operands.push_back(known_.at(operand));
      outputs = evaluate_call(graph_.call_of(id), operands);
    }
    return std::move(outputs[output]);
  }

  ir::Numbers reduce(const Node& node) const {
    const auto& reduction = node.as<ir::Reduce>();
    const ir::Numbers& all = *known_.at(node.operands[0]);
    ir::Numbers result(element_count(node.shape));
    const std::size_t run = all.size() / result.size();
    const auto stride = static_cast<std::size_t>(element_count(
        {node.shape.end() - static_cast<std::ptrdiff_t>(reduction.kept_last), node.shape.end()}));
    for_each(result.size(), run, [&](std::size_t i) {
      const double* first = &all[i / stride * stride * run + i % stride];
      result[i] = ir::convert(combine(reduction.combiner, first, run, stride), node.type);
    });
    return result;
  }

  Values place(const Node& node) const {
    const Values& base = known_.at(node.operands[0]);
    auto [where, axes] = node.as<ir::Place>();
    for (std::size_t k = 0; k < axes.size(); ++k) {
      const double position = known_.at(node.operands[2 + k])->front();
      if (position < 0 || position >= static_cast<double>(node.shape[axes[k]])) return base;
      where.origin[axes[k]] = static_cast<std::int64_t>(position);
    }
    // Only a `place` node makes numbers that may be changed, and it marks them by their deleter.
    const bool is_reusable =
        base.use_count() == 1 && std::get_deleter<Changeable>(base) != nullptr &&
        std::ranges::count(*dropped_, node.operands[0]) > 0 && node.operands[0] != node.operands[1];
    const std::shared_ptr<ir::Numbers> result =
        is_reusable ? std::const_pointer_cast<ir::Numbers>(base)
                    : std::shared_ptr<ir::Numbers>(new ir::Numbers(*base), Changeable{});
    write_patch(node, where, *result);
    return result;
  }

  void write_patch(const Node& node, const ir::Update& where, ir::Numbers& result) const {
    const auto& [origin, steps] = where;
    const Shape& patch = graph_[node.operands[1]].shape;
    Shape position(patch.size());
    for (const double value : *known_.at(node.operands[1])) {
      std::int64_t offset = 0;
      for (std::size_t axis = 0; axis < patch.size(); ++axis)
        offset = offset * node.shape[axis] + origin[axis] + steps[axis] * position[axis];
      result[offset] = value;
      next_position(position, patch);
    }
  }

  ir::Numbers fold(const Node& node) const {
    const NodeId operand = node.operands[0];
    const Shape& whole = graph_[operand].shape;
    const Shape folded(whole.begin() + std::ssize(node.shape), whole.end());
    const NodeIds body = ir::fold_body(graph_, node);
    const Op combiner = node.as<ir::Fold>().combiner;
    ir::Numbers totals(element_count(node.shape), ir::identity_of(combiner));
    Shape trailing(folded.size());
    do {
      Slices slices;
      for (NodeId part : body) slices[part] = sweep(graph_[part], node.shape, trailing, slices);
      const Reader term = reader(operand, trailing, slices);
      for_each(totals.size(), 1, [&](std::size_t i) {
        totals[i] = ir::apply(combiner, node.type, totals[i], term(i));
      });
    } while (next_position(trailing, folded));
    return totals;
  }

  /// Values of a fold's body at one position of the folded axes.
  using Slices = std::unordered_map<NodeId, ir::Numbers>;

  struct Reader {
    const double* first = nullptr;
    std::size_t stride = 0;
    double operator()(std::size_t i) const { return first == nullptr ? 0 : first[i * stride]; }
  };

  Reader reader(NodeId id, const Shape& trailing, const Slices& slices) const {
    if (const auto slice = slices.find(id); slice != slices.end()) return {slice->second.data(), 1};
    const Shape& shape = graph_[id].shape;
    if (shape.empty()) return {known_.at(id)->data(), 0};
    const Shape folded(shape.end() - std::ssize(trailing), shape.end());
    return {known_.at(id)->data() + linear(trailing, folded, folded.size()),
            static_cast<std::size_t>(element_count(folded))};
  }

  /// The node's values over its `leading` axes, with the others held at `trailing`.
  ir::Numbers sweep(const Node& node, const Shape& leading, const Shape& trailing,
                    const Slices& slices) const {
    ir::Numbers result(element_count(leading));
    if (node.op == Op::quantize) {
      const Reader source = reader(node.operands[0], trailing, slices);
      const Codec codec(node.format, precision_of(node.type));
      for_each(result.size(), 1, [&](std::size_t i) { result[i] = codec.round(source(i)); });
      return result;
    }
    if (ir::is_scalar_op(node.op)) {
      std::array<Reader, 3> in{};
      std::ranges::transform(node.operands, in.begin(),
                             [&](NodeId operand) { return reader(operand, trailing, slices); });
      for_each(result.size(), 1, [&](std::size_t i) {
        result[i] = ir::apply(node.op, node.type, in[0](i), in[1](i), in[2](i));
      });
      return result;
    }
    if (node.op == Op::lookup) return look_up(node, trailing, slices, std::move(result));
    const ir::Numbers* source = node.op == Op::load ? known_.at(node.operands[0]).get() : nullptr;
    in_parallel(result.size(), 2, environment_.threads, [&](std::size_t i, std::size_t end) {
      Shape position = joined(position_at(static_cast<std::int64_t>(i), leading), trailing);
      for (; i < end; ++i, next_position(position, leading)) {
        result[i] = source != nullptr ? (*source)[source_offset(node, position)]
                                      : ir::convert(leaf_value(node, position), node.type);
      }
    });
    return result;
  }

  ir::Numbers look_up(const Node& node, const Shape& trailing, const Slices& slices,
                      ir::Numbers offsets) const {
    const Shape& extents = graph_[node.operands[0]].shape;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const Reader position = reader(node.operands[axis + 1], trailing, slices);
      const auto extent = static_cast<double>(extents[axis]);
      for_each(offsets.size(), 1, [&](std::size_t i) {
        offsets[i] = offsets[i] * extent + std::clamp(position(i), 0.0, extent - 1);
      });
    }
    const ir::Numbers& source = *known_.at(node.operands[0]);
    for_each(offsets.size(), 1,
             [&](std::size_t i) { offsets[i] = source[static_cast<std::size_t>(offsets[i])]; });
    return offsets;
  }

  static std::int64_t source_offset(const Node& load, const Shape& position) {
    std::int64_t offset = 0;
    for (const ir::Index& index : load.indices()) {
      offset = offset * index.extent + index.resolve(index.raw(position));
    }
    return offset;
  }

  double leaf_value(const Node& node, const Shape& position) const {
    if (node.op == Op::constant) return node.as<ir::Constant>().value;
    const std::int64_t now = node.varies() ? environment_.time : 0;
    if (node.op == Op::random)
      return random_value(node, position, now + node.as<ir::Random>().ahead);
    if (node.op == Op::time) {
      const auto& [period, ahead] = node.as<ir::Time>();
      return static_cast<double>(period == 0 ? now + ahead : (now + ahead) % period);
    }
    const ir::Index& index = node.as<ir::Position>().index;
    const std::int64_t raw = index.raw(position);
    if (node.op == Op::coordinate) return static_cast<double>(index.resolve(raw));
    return (node.op == Op::before ? raw < 0 : raw >= index.extent) ? 1 : 0;
  }

  /// Calls `work(i)` for each i below `count`.
  template <class Work>
  void for_each(std::size_t count, std::size_t weight, const Work& work) const {
    in_parallel(count, weight, environment_.threads, [&](std::size_t i, std::size_t end) {
      for (; i < end; ++i) work(i);
    });
  }

  const ir::Graph& graph_;
  const Environment& environment_;
  Schedule schedule_;
  /// The nodes of which the one being computed is the last reader.
  const NodeIds* dropped_ = nullptr;
  std::unordered_map<NodeId, Values> known_;
  std::map<std::pair<std::uint32_t, NodeIds>, std::vector<Values>> loop_results_;
  std::map<std::pair<std::uint32_t, NodeIds>, std::vector<ir::Numbers>> outputs_;
};

}  // namespace

std::vector<Values> evaluate(const ir::Graph& graph, const NodeIds& roots,
                             const Environment& environment) {
  return Evaluator(graph, environment).run(roots);
}

std::int64_t working_bytes(const ir::Graph& graph, const NodeIds& roots) {
  return Evaluator(graph, {}).most_elements_held(roots) * std::int64_t{sizeof(double)};
}

}  // namespace pinion::interpreter
