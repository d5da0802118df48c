#include "opencl/generator/expressions.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::opencl {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

std::string spell(Op op, const std::array<std::string, 3>& operands) {
  return fmt::format(fmt::runtime(ir::scalar_op(op).opencl), operands[0], operands[1], operands[2]);
}

std::string time_of(const Node& node) { return plus(node.varies() ? "time" : "", node.ahead); }

}  // namespace

void Expressions::write_prologue() {
  const Site nowhere{.lane_axis = std::numeric_limits<std::size_t>::max()};
  for (NodeId id : pipeline_.prologue) uniforms_.emplace(id, compute(id, nowhere, {}, {}));
}

void Expressions::write(const ir::NodeIds& nodes, const Site& site, const ReadWindow& window,
                        Terms& terms) {
  for (NodeId id : nodes) {
    if (graph_[id].op != Op::reduce && !terms.contains(id))
      terms.emplace(id, compute(id, site, window, terms));
  }
}

Term Expressions::term_of(NodeId id, const Site& site, const ReadWindow& window,
                          const Terms& terms) {
  if (graph_[id].is_uniform()) return uniforms_.at(id);
  if (const auto known = terms.find(id); known != terms.end()) return known->second;
  // Only a fold's body has no windows, and reads its inputs as it goes.
  return window ? Term{window({id, Shape(site.axes.size())}), true} : fetch(id, site);
}

Term Expressions::compute(NodeId id, const Site& site, const ReadWindow& window,
                          const Terms& terms) {
  const Node& node = graph_[id];
  switch (node.op) {
    case Op::constant: return {dialect_.literal(node.value)};
    case Op::input: return by_value_[node.id] ? Term{buffers_[node.id]} : fetch(id, site);
    case Op::time: {
      const std::string count =
          node.id == 0 ? time_of(node) : fmt::format("({}) % {}", time_of(node), node.id);
      return named("time", fmt::format("({})({})", dialect_.real(), count), false);
    }
    case Op::coordinate: {
      const ir::Index& index = node.indices[0];
      const bool varies = addressing_.varies_by_lane(index, site);
      if (varies && site.lanes != Site::scattered && index.follows(site.lane_axis) &&
          index.stays_inside(node.shape) && index.extent < 1 << 24) {
        const Term steps = by_lane("lane", true, [&](std::int64_t lane) {
          return dialect_.literal(static_cast<double>(lane));
        });
        return named(hint_for(id),
                     fmt::format("({})({}) + {}", dialect_.real(),
                                 addressing_.raw(index, site, 0).text, steps.text),
                     true);
      }
      return by_lane(hint_for(id), varies, [&](std::int64_t lane) {
        return fmt::format("({})({})", dialect_.real(),
                           addressing_.resolve(addressing_.raw(index, site, lane), index).text);
      });
    }
    case Op::before:
      return from_condition(addressing_.within(node.indices[0], site, {-unbounded, -1}));
    case Op::beyond:
      return from_condition(
          addressing_.within(node.indices[0], site, {node.indices[0].extent, unbounded}));
    case Op::random: return random(node, site);
    case Op::fold: return fold(id, site);
    case Op::lookup: return look_up(node, site, window, terms);
    case Op::load:
      if (!node.gathers()) return uniforms_.at(node.operands[0]);
      if (window && pipeline_.is_on_chip(graph_, node))
        return tap(node, site, window, Shape(node.shape.size()), 0);
      return read(node.operands[0], node.indices, site);
    default: break;
  }
  std::vector<Term> operands;
  for (NodeId operand : node.operands) operands.push_back(term_of(operand, site, window, terms));
  // A maths function must round alike whether or not its operand came through memory.
  if (!node.is_uniform() && target_.schedule_kind == optimizer::ScheduleKind::cpu &&
      ir::scalar_op(node.op).is_approximate()) {
    operands[0] = named({}, as_vector(operands[0]), true);
  }
  return apply(node.op, operands, hint_for(id));
}

Term Expressions::named(const std::string& hint, const std::string& expression, bool is_vector) {
  const bool is_name = expression.find_first_of(" ([-") == std::string::npos;
  return {is_name ? expression
                  : code_.let(is_vector ? dialect_.vector() : dialect_.real(), hint, expression),
          is_vector};
}

std::string Expressions::as_vector(const Term& term) const {
  return term.is_vector ? term.text : dialect_.pack({term.text});
}

Term Expressions::from_condition(const Condition& condition) const {
  const Term one{dialect_.literal(1)};
  const Term zero{dialect_.literal(0)};
  return {
      fmt::format("({} ? {} : {})", condition.text, condition.is_mask ? as_vector(one) : one.text,
                  condition.is_mask ? as_vector(zero) : zero.text),
      condition.is_mask, condition};
}

Term Expressions::by_lane(const std::string& hint, bool varies,
                          const std::function<std::string(std::int64_t)>& lane) {
  if (!varies) return named(hint, lane(0), false);
  std::vector<std::string> lanes;
  for (std::int64_t k = 0; k < dialect_.lanes; ++k) lanes.push_back(lane(k));
  return named(hint, dialect_.pack(lanes), true);
}

Term Expressions::choose(const Condition& condition, const Term& a, const Term& b,
                         const std::string& hint) {
  if (condition.text == "0" || condition.text == "1") return condition.text == "1" ? a : b;
  const bool is_vector = condition.is_mask || a.is_vector || b.is_vector;
  return named(hint,
               spell(Op::select, {condition.text, is_vector ? as_vector(a) : a.text,
                                  is_vector ? as_vector(b) : b.text}),
               is_vector);
}

Term Expressions::apply(Op op, const std::vector<Term>& operands, const std::string& hint) {
  if (op == Op::select) {
    const Term& test = operands[0];
    const Condition nonzero{fmt::format("({} != {})", test.text, dialect_.literal(0)),
                            test.is_vector};
    return choose(test.condition.value_or(nonzero), operands[1], operands[2], hint);
  }
  const bool is_vector = std::ranges::any_of(operands, &Term::is_vector);
  const auto spelled = [&](const auto& form) {
    std::array<std::string, 3> texts;
    std::ranges::transform(operands, texts.begin(), form);
    return spell(op, texts);
  };
  if (ir::is_comparison(op)) return from_condition({"(" + spelled(&Term::text) + ")", is_vector});
  if (!is_vector || op <= Op::divide) return named(hint, spelled(&Term::text), is_vector);

  // A GPU tile's width is tuned, so it must not decide how a function rounds. PoCL's vector sin,
  // cos and tan depend on the other lanes, and can be plain wrong. On some CPUs pow and fmod do
  // too.
  const bool mixes_lanes =
      op == Op::sin || op == Op::cos || op == Op::tan || op == Op::pow || op == Op::modulo;
  if (mixes_lanes || (target_.schedule_kind == optimizer::ScheduleKind::gpu &&
                      ir::scalar_op(op).is_approximate())) {
    return by_lane(hint, true, [&](std::int64_t lane) {
      return spelled([&](const Term& term) {
        return term.is_vector ? dialect_.lane(term.text, lane) : term.text;
      });
    });
  }
  return named(hint, spelled([&](const Term& term) { return as_vector(term); }), true);
}

Term Expressions::fetch(NodeId input, const Site& site) {
  return read(input, ir::identity_indices(graph_[input].shape), site);
}

Term Expressions::read(NodeId input, const ir::Indices& indices, const Site& site) {
  const Node& source = graph_[input];
  const bool is_vector = std::ranges::any_of(
      indices, [&](const ir::Index& index) { return addressing_.varies_by_lane(index, site); });
  return named(hint_for(input), addressing_.read(buffers_[source.id], source.shape, indices, site),
               is_vector);
}

/// A stencil load from a window. Near an end of each axis from `axis` on, it picks another offset.
Term Expressions::tap(const Node& load, const Site& site, const ReadWindow& window, Shape offset,
                      std::size_t axis) {
  const std::string hint = hint_for(load.operands[0]);
  if (axis == offset.size()) return named(hint, window({load.operands[0], offset}), true);
  const ir::Index& index = load.indices[axis];
  offset[axis] = index.offset;
  Term value = tap(load, site, window, offset, axis + 1);
  const auto own_position = ir::Index::along(axis, offset.size(), index.extent);
  for (const optimizer::EdgeCase& edge : optimizer::edge_cases(index)) {
    const Condition is_there =
        addressing_.within(own_position, site, {edge.position, edge.position});
    offset[axis] = edge.offset;
    if (is_there.text != "0")
      value = choose(is_there, tap(load, site, window, offset, axis + 1), value, hint);
  }
  return value;
}

Term Expressions::look_up(const Node& node, const Site& site, const ReadWindow& window,
                          const Terms& terms) {
  const Node& source = graph_[node.operands[0]];
  std::vector<Term> positions;
  for (std::size_t k = 1; k < node.operands.size(); ++k)
    positions.push_back(term_of(node.operands[k], site, window, terms));
  const bool varies = std::ranges::any_of(positions, &Term::is_vector);
  return by_lane(hint_for(node.operands[0]), varies, [&](std::int64_t lane) {
    std::vector<std::string> at;
    for (const Term& position : positions)
      at.push_back(position.is_vector ? dialect_.lane(position.text, lane) : position.text);
    return addressing_.look_up(buffers_[source.id], source.shape, at);
  });
}

Term Expressions::random(const Node& node, const Site& site) {
  std::string row = "0";
  for (std::size_t axis = 0; axis + 1 < node.shape.size(); ++axis) {
    row = axis == 0
              ? "(uint)" + site.axes[0].text
              : fmt::format("({}) * {}u + (uint){}", row, node.shape[axis], site.axes[axis].text);
  }
  const std::string rest = fmt::format("{}, {}, {:#x}ul", row, time_of(node), node.id);
  if (node.is_uniform()) return named("random", fmt::format("random_cell(0, {})", rest), false);
  return by_lane("random", dialect_.lanes > 1, [&](std::int64_t lane) {
    if (site.lanes != Site::aligned || dialect_.lanes < 4) {
      return fmt::format("random_cell({}, {})", addressing_.lane_position(site, lane).text, rest);
    }
    const std::string quad = plus(site.axes.back().text + " / 4", lane / 4);
    return fmt::format(
        "{}.s{}",
        code_.let("float4", "quad", fmt::format("random_quad((uint)({}), {})", quad, rest)),
        lane % 4);
  });
}

Term Expressions::fold(NodeId id, Site site) {
  const Node& node = graph_[id];
  const NodeId operand = node.operands[0];
  const Shape& shape = graph_[operand].shape;
  const bool is_vector = !node.is_uniform();
  // A total for each loop keeps a long sum accurate.
  std::vector<Term> totals;
  for (std::size_t axis = node.shape.size(); axis < shape.size(); ++axis) {
    totals.push_back({code_.variable(is_vector ? dialect_.vector() : dialect_.real(), hint_for(id),
                                     dialect_.literal(ir::identity_of(node.combiner))),
                      is_vector});
    const std::string k = code_.fresh_name("k");
    code_.open(fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", addressing_.index_type(), k,
                           shape[axis]));
    site.axes.push_back({k, {0, shape[axis] - 1}});
  }
  Terms terms;
  ir::NodeIds body = fold_body(graph_, node);
  const bool is_dot_product = node.combiner == Op::add && graph_[operand].op == Op::multiply;
  if (is_dot_product) body.pop_back();
  write(body, site, {}, terms);
  std::vector<Term> operands;
  for (NodeId part : is_dot_product ? graph_[operand].operands : node.operands)
    operands.push_back(term_of(part, site, {}, terms));
  operands.push_back(totals.back());
  code_.line("{} = {};", totals.back().text,
             apply(is_dot_product ? Op::fma : node.combiner, operands).text);
  for (std::size_t level = totals.size(); level-- > 0;) {
    code_.close();
    if (level > 0)
      code_.line("{} = {};", totals[level - 1].text,
                 apply(node.combiner, {totals[level], totals[level - 1]}).text);
  }
  return totals[0];
}

}  // namespace pinion::opencl
