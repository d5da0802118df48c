#include "core/circuit/surrogate.hpp"

#include "core/ir/surrogate.hpp"

namespace pinion::detail {

Field differentiated_as(const Field& value, const Field& formula) {
  ir::Graph& graph = graph_of(value);
  const Field surrogate = broadcast(formula, arithmetic_type(value));
  return typed_like(value, make_field(value, value.type(), [&](std::size_t plane) {
                      const ir::NodeId own = planes_of(value)[plane];
                      return graph[own].variability == ir::Variability::never
                                 ? own
                                 : ir::with_surrogate(graph, own, planes_of(surrogate)[plane]);
                    }));
}

Field held(const Field& x) { return differentiated_as(x, as_field(0.0, Access::data(x))); }

Field with_slope(const Field& value, const Field& z, const Field& slope) {
  return differentiated_as(value, held(slope) * z);
}

}  // namespace pinion::detail
