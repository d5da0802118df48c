#include "opencl/generator/expressions.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "opencl/generator/conversions.hpp"
#include "opencl/generator/preamble.hpp"
#include "optimizer/kernel/stencil.hpp"

namespace pinion::opencl {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

std::string spell(Op op, const std::array<std::string, 3>& operands) {
  return fmt::format(fmt::runtime(info_of(op).opencl), operands[0], operands[1], operands[2]);
}

std::string time_of(const Node& node, std::int64_t ahead) {
  return plus(node.varies() ? "time" : "", ahead);
}

}  // namespace

void Expressions::write_prologue() {
  const Site nowhere{.lane_axis = std::numeric_limits<std::size_t>::max()};
  for (NodeId id : pipeline_.prologue) uniforms_.emplace(id, compute(id, nowhere, {}, {}));
}

void Expressions::write(const ir::NodeIds& nodes, const Site& site, const ReadWindow& window,
                        Terms& terms) {
  for (NodeId id : nodes) {
    if (!terms.contains(id)) terms.emplace(id, compute(id, site, window, terms));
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
    case Op::constant: return constant(node);
    case Op::input: {
      const std::uint32_t slot = node.as<ir::Input>().slot;
      return kernel_.by_value[slot] ? Term{buffers_[slot]} : fetch(id, site);
    }
    case Op::time: {
      const auto& [period, ahead] = node.as<ir::Time>();
      const std::string time = time_of(node, ahead);
      return {.text = {},
              .integers = {period == 0 ? time : fmt::format("({}) % {}", time, period)}};
    }
    case Op::coordinate: return coordinate(node, site);
    case Op::before:
      return from_condition(
          addressing_.within(node.as<ir::Position>().index, site, {-unbounded, -1}));
    case Op::beyond: {
      const ir::Index& index = node.as<ir::Position>().index;
      return from_condition(addressing_.within(index, site, {index.extent, unbounded}));
    }
    case Op::random: return random(node, site);
    case Op::add_points: return add_points(id, site);
    case Op::fold: return fold(id, site);
    case Op::lookup: return look_up(node, site, window, terms);
    case Op::load:
      if (!node.gathers()) return uniforms_.at(node.operands[0]);
      if (window && pipeline_.is_on_chip(graph_, node))
        return tap(node, site, window, Shape(node.shape.size()), 0);
      return fetch(id, site);
    default: break;
  }
  std::vector<Term> operands;
  for (NodeId operand : node.operands) operands.push_back(term_of(operand, site, window, terms));
  if (node.op == Op::convert) return convert(id, operands[0]);
  if (node.op == Op::quantize) return quantize(id, operands[0]);
  if (graph_[node.operands.back()].type == ir::Type::integer)
    return apply_to_integers(id, operands);
  if (node.op == Op::negate && target_.hides_negation) return flip_sign(operands[0], hint_for(id));
  // A maths function must round alike whether or not its operand came through memory.
  const ir::OpInfo& info = info_of(node.op);
  if (!node.is_uniform() && info.has(ir::OpInfo::approximate)) {
    if (target_.schedule_kind == optimizer::ScheduleKind::cpu) {
      operands[0] = named({}, as_vector(operands[0]), true);
    } else if (cpu_lanes_ > 1 && !info.has(ir::OpInfo::mixes_lanes)) {
      return apply_as_on_cpu(node.op, operands, hint_for(id));
    }
  }
  return apply(node.op, operands, hint_for(id));
}

/// Negates by a mask of the sign bit that the compiler cannot recognise, since `first` is an
/// argument.
Term Expressions::flip_sign(const Term& term, const std::string& hint) {
  const Dialect own = own_dialect(term);
  const std::string bit =
      own.precision == Precision::f32 ? "(int)(first >> 62) | INT_MIN" : "first >> 62 | LONG_MIN";
  return named(hint,
               fmt::format("as_{}(as_{}({}) ^ ({}))", own.vector(), own.mask(), term.text, bit),
               term.is_vector);
}

/// A CPU's maths functions round differently at each vector width. So that both schedules give the
/// same bits there, the GPU schedule calls them at the width of the CPU schedule.
Term Expressions::apply_as_on_cpu(Op op, const std::vector<Term>& operands,
                                  const std::string& hint) {
  const Dialect wide{dialect_.precision, cpu_lanes_};
  std::array<std::string, 3> texts;
  std::ranges::transform(operands, texts.begin(), [&](const Term& term) {
    std::vector<std::string> lanes;
    for (std::int64_t k = 0; k < wide.lanes; ++k)
      lanes.push_back(at_lane(term, k % dialect_.lanes));
    return wide.pack(lanes);
  });
  const std::string all = code_.let(wide.vector(), hint, call_of(op, wide, texts));
  return by_lane(hint, true, [&](std::int64_t lane) { return wide.lane(all, lane); });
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

std::string Expressions::at_lane(const Term& term, std::int64_t lane) const {
  return term.is_vector ? dialect_.lane(term.text, lane) : term.text;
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

Term Expressions::integer_by_lane(bool varies,
                                  const std::function<std::string(std::int64_t)>& lane) const {
  Term term{.text = {}, .is_vector = varies};
  for (std::int64_t k = 0; k < (varies ? dialect_.lanes : 1); ++k) term.integers.push_back(lane(k));
  return term;
}

/// Returns a boolean from a scalar condition for each lane.
Term Expressions::integer_test(bool varies, const std::function<std::string(std::int64_t)>& lane) {
  const std::vector<std::string> tests = integer_by_lane(varies, lane).integers;
  return from_condition(varies ? addressing_.mask_of(tests, "test") : Condition{tests[0]});
}

Term Expressions::constant(const Node& node) const {
  const double value = node.as<ir::Constant>().value;
  if (node.type == ir::Type::integer)
    return {.text = {}, .integers = {fmt::format("({}L)", static_cast<std::int64_t>(value))}};
  Term term{dialect_.literal(value)};
  if (node.type == ir::Type::boolean) term.condition = {value != 0 ? "1" : "0"};
  return term;
}

Term Expressions::coordinate(const Node& node, const Site& site) {
  const ir::Index& index = node.as<ir::Position>().index;
  const bool varies = addressing_.varies_by_lane(index, site);
  const bool counts_up = varies && site.lanes != Site::scattered && index.follows(site.lane_axis) &&
                         index.stays_inside(node.shape) && index.extent < 1 << 24;
  Term term = integer_by_lane(varies, [&](std::int64_t lane) {
    const Position raw = addressing_.raw(index, site, lane);
    return counts_up ? raw.text : addressing_.resolve(raw, index).text;
  });
  term.counts_up = counts_up;
  return term;
}

Term Expressions::convert(NodeId id, const Term& source) {
  const ir::Type to = graph_[id].type;
  const Node& from = graph_[graph_[id].operands[0]];
  if (to == ir::Type::integer) {
    return integer_by_lane(source.is_vector, [&](std::int64_t lane) {
      // NVIDIA's convert_long_sat does not give 0 for NaN, as OpenCL says that it must.
      return fmt::format("({0} != {0} ? 0L : (long)fmin(fmax({0}, -{1}), {1}))",
                         at_lane(source, lane), dialect_.literal(ir::max_integer));
    });
  }
  if (from.type != ir::Type::integer) {
    // All reals of a kernel have one type, and a boolean has its text as a real already.
    if (is_real(to) || source.condition) return source;
    return from_condition(
        {fmt::format("({} != {})", source.text, dialect_.literal(0)), source.is_vector});
  }
  if (to == ir::Type::boolean) {
    return integer_test(source.is_vector, [&](std::int64_t lane) {
      return fmt::format("(({}) != 0)", source.integer(lane));
    });
  }
  const auto as_real = [&](std::int64_t lane) {
    return fmt::format("({})({})", dialect_.real(), source.integer(lane));
  };
  const std::string hint = from.op == Op::time ? "time" : hint_for(id);
  if (!source.counts_up) return by_lane(hint, source.is_vector, as_real);
  const Term steps = by_lane(
      "lane", true, [&](std::int64_t lane) { return dialect_.literal(static_cast<double>(lane)); });
  return named(hint, as_real(0) + " + " + steps.text, true);
}

/// Integers are 64 bits wide whatever the reals are, so they are computed lane by lane.
Term Expressions::apply_to_integers(NodeId id, const std::vector<Term>& operands) {
  const Node& node = graph_[id];
  const bool varies = std::ranges::any_of(operands, &Term::is_vector);
  const auto spelled = [&](std::int64_t lane) {
    std::array<std::string, 3> texts;
    std::ranges::transform(operands, texts.begin(), [&](const Term& term) {
      return term.condition ? fmt::format("({} != 0)", at_lane(term, lane))
                            : fmt::format("(long)({})", term.integer(lane));
    });
    return "(" + spell(node.op, texts) + ")";
  };
  if (node.type == ir::Type::boolean) return integer_test(varies, spelled);
  return integer_by_lane(
      varies, [&](std::int64_t lane) { return code_.let("long", hint_for(id), spelled(lane)); });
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
  if (op == Op::select) return choose(*operands[0].condition, operands[1], operands[2], hint);
  const bool is_vector = std::ranges::any_of(operands, &Term::is_vector);
  const ir::OpInfo& info = info_of(op);
  // A CPU's compiler takes long over each copy of a maths function that it inlines.
  const bool is_called =
      target_.is_cpu() && (info.has(ir::OpInfo::approximate) || info.has(ir::OpInfo::mixes_lanes));
  const auto spelled = [&](const auto& form, std::int64_t lanes = 1) {
    std::array<std::string, 3> texts;
    std::ranges::transform(operands, texts.begin(), form);
    return is_called ? call_of(op, {dialect_.precision, lanes}, texts) : spell(op, texts);
  };
  if (info.signature == ir::Signature::comparison)
    return from_condition({"(" + spelled(&Term::text) + ")", is_vector});
  if (!is_vector || info.has(ir::OpInfo::infix))
    return named(hint, spelled(&Term::text), is_vector);
  // A GPU tile's width is tuned, so it must not decide how a function rounds.
  const bool is_gpu = target_.schedule_kind == optimizer::ScheduleKind::gpu;
  if (info.has(ir::OpInfo::mixes_lanes) || (is_gpu && info.has(ir::OpInfo::approximate))) {
    return by_lane(hint, true, [&](std::int64_t lane) {
      return spelled([&](const Term& term) { return at_lane(term, lane); });
    });
  }
  return named(hint, spelled([&](const Term& term) { return as_vector(term); }, dialect_.lanes),
               true);
}

/// A stencil load from a window. Near an end of each axis from `axis` on, it picks another offset.
Term Expressions::tap(const Node& load, const Site& site, const ReadWindow& window, Shape offset,
                      std::size_t axis) {
  const std::string hint = hint_for(load.operands[0]);
  if (axis == offset.size()) return named(hint, window({load.operands[0], offset}), true);
  const ir::Index& index = load.indices()[axis];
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
  for (NodeId position : node.operands | std::views::drop(1)) {
    // A real is clamped before its conversion, which is quicker than a conversion that saturates.
    const Node& integer = graph_[position];
    positions.push_back(
        term_of(integer.op == Op::convert ? integer.operands[0] : position, site, window, terms));
  }
  const bool varies = std::ranges::any_of(positions, &Term::is_vector);
  return by_lane(hint_for(node.operands[0]), varies, [&](std::int64_t lane) {
    std::vector<std::string> inside;
    for (const Term& position : positions) {
      const std::int64_t extent = source.shape[inside.size()];
      inside.push_back(position.integers.empty()
                           ? addressing_.clamp_real(at_lane(position, lane), extent)
                           : addressing_.clamp_integer(position.integer(lane), extent));
    }
    return element(node.operands[0], inside);
  });
}

Term Expressions::random(const Node& node, const Site& site) {
  const auto& [key, ahead, numbered_as] = node.as<ir::Random>();
  const Shape& shape = numbered_as.empty() ? node.shape : numbered_as;
  std::string row = "0";
  for (std::size_t axis = 0; axis + 1 < node.shape.size(); ++axis) {
    row = axis == 0 ? "(uint)" + site.axes[0].text
                    : fmt::format("({}) * {}u + (uint){}", row, shape[axis], site.axes[axis].text);
  }
  const std::string rest = fmt::format("{}, {}, {:#x}ul", row, time_of(node, ahead), key);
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
  const Op combiner = node.as<ir::Fold>().combiner;
  // A total for each loop keeps a long sum accurate.
  std::vector<Term> totals;
  for (std::size_t axis = node.shape.size(); axis < shape.size(); ++axis) {
    totals.push_back({code_.variable(is_vector ? dialect_.vector() : dialect_.real(), hint_for(id),
                                     dialect_.literal(ir::identity_of(combiner))),
                      is_vector});
    const std::string k = code_.fresh_name("k");
    code_.open(fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", addressing_.index_type(), k,
                           shape[axis]));
    site.axes.push_back({k, {0, shape[axis] - 1}});
  }
  Terms terms;
  ir::NodeIds body = fold_body(graph_, node);
  const bool is_dot_product = target_.has_fma && node.as<ir::Fold>().contracts &&
                              combiner == Op::add && graph_[operand].op == Op::multiply;
  if (is_dot_product) body.pop_back();
  write(body, site, {}, terms);
  std::vector<Term> operands;
  for (NodeId part : is_dot_product ? graph_[operand].operands : node.operands)
    operands.push_back(term_of(part, site, {}, terms));
  operands.push_back(totals.back());
  code_.line("{} = {};", totals.back().text,
             apply(is_dot_product ? Op::fma : combiner, operands).text);
  for (std::size_t level = totals.size(); level-- > 0;) {
    code_.close();
    if (level > 0)
      code_.line("{} = {};", totals[level - 1].text,
                 apply(combiner, {totals[level], totals[level - 1]}).text);
  }
  return totals[0];
}

}  // namespace pinion::opencl
