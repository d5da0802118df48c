#include "core/adjoint/repeat.hpp"

namespace pinion::adjoint {

Terms repeat(ir::OpenLoop open, const Terms& initial, const Body& body) {
  if (initial.empty()) return {};
  ir::Graph& graph = initial[0].graph();
  // The circuit's own loops are all closed, so the graph's size tells the open ones apart.
  ir::Argument argument{graph.size()};
  const auto add_argument = [&](ir::Type type, const Shape& shape) {
    ++argument.place;
    return graph.add({Op::argument, type, shape, {}, argument, ir::Variability::each_step});
  };
  open.iteration = add_argument(ir::Type::integer, {});
  Terms values;
  for (const Term& value : initial) {
    open.initial.push_back(value.id());
    values.emplace_back(
        graph, *open.arguments.emplace_back(add_argument(ir::field_element, value.shape())));
  }
  for (const Term& next : body({graph, *open.iteration}, values)) open.next.push_back(next.id());
  if (open.loop.place.empty()) open.loop.place = graph.current_debug_info().place;
  values.clear();
  for (NodeId id : close_loop(graph, open)) values.emplace_back(graph, id);
  return values;
}

Terms repeat(Term count, const Terms& initial, const Body& body, bool keeps_all_inside) {
  ir::OpenLoop open;
  if (const auto* known = std::get_if<ir::Constant>(&count.node().payload)) {
    open.loop.count = static_cast<std::int64_t>(known->value);
  } else {
    open.count = count.id();
  }
  if (keeps_all_inside) open.first_node = count.graph().size();
  return repeat(std::move(open), initial, body);
}

}  // namespace pinion::adjoint
