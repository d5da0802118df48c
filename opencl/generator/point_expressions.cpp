// The members of `Expressions` that read point lists.
#include "opencl/generator/expressions.hpp"

namespace pinion::opencl {

Expressions::PointRange Expressions::points_between(const ir::Node& node, const Site& site,
                                                    const Position& first, const Position& last) {
  // The list may belong to a smaller grid than the kernel's.
  const Shape& starts = graph_[node.operands[0]].shape;
  std::vector<std::string> place;
  for (std::size_t axis = 0; axis + 1 < starts.size(); ++axis)
    place.push_back(addressing_.bring_inside(site.axes[axis], starts[axis], false).text);
  const std::int64_t length = node.as<ir::Points>().segment;
  const auto start_of = [&](const Position& column, std::int64_t later) {
    const Position segment{
        fmt::format("(u{})({}) / {}", addressing_.index_type(), column.text, length),
        {column.range.low / length, column.range.high / length}};
    std::vector<std::string> positions = place;
    positions.push_back(
        plus(addressing_.bring_inside(segment, starts.back() - 1, false).text, later));
    return element(node.operands[0], positions);
  };
  return {start_of(first, 0), start_of(last, 1)};
}

Expressions::PointRange Expressions::points_in_row(const ir::Node& node, const Site& site) {
  const std::int64_t last = site.row_length - 1;
  return points_between(node, site, {"0", {0, 0}}, {fmt::to_string(last), {last, last}});
}

Expressions::PointRange Expressions::points_at(const ir::Node& node, const Site& site) {
  if (site.lanes != Site::aligned) return points_in_row(node, site);
  return points_between(node, site, site.axes.back(), site.axes.back());
}

std::string Expressions::open_loop(const PointRange& points) {
  std::string point = code_.fresh_name("point");
  code_.line("#pragma nounroll");
  code_.open(fmt::format("for (int {0} = (int){1}, {0}_end = (int){2}; {0} < {0}_end; ++{0})",
                         point, points.first, points.end));
  return point;
}

Term Expressions::add_points(ir::NodeId id, const Site& site) {
  const ir::Node& node = graph_[id];
  Term sum{code_.variable(dialect_.vector(), hint_for(id), "0"), true};
  const auto test = site.may_have_points.find(node.operands[0]);
  code_.open(test == site.may_have_points.end() ? "" : fmt::format("if ({})", test->second));
  const Term columns = by_lane("column", true, [&](std::int64_t lane) {
    return fmt::format("({})({})", dialect_.real(), addressing_.lane_position(site, lane).text);
  });
  const std::string point = open_loop(points_at(node, site));
  const Condition is_there{
      fmt::format("({} == {})", columns.text, element(node.operands[1], {point})), true};
  const Term more = apply(ir::Op::add, {sum, {element(node.operands[2], {point})}});
  code_.line("{} = {};", sum.text, choose(is_there, more, sum).text);
  code_.close();
  code_.close();
  return sum;
}

}  // namespace pinion::opencl
