#include <map>

#include "core/ir/sweep.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

Computation find_sweeps(const Computation& computation) {
  const ir::Graph& graph = computation.graph;
  std::map<const ir::Loop*, std::optional<ir::LoopAsSweep>> sweeps;
  return rewrite(
      computation,
      [&](ir::Graph& into, ir::NodeId id, const ir::NodeIds& in) -> std::optional<ir::NodeId> {
        if (graph.loop_of(id) == nullptr) return std::nullopt;
        const auto [known, is_new] = sweeps.try_emplace(graph.loop_of(id));
        std::optional<ir::LoopAsSweep>& sweep = known->second;
        if (is_new) sweep = ir::as_sweep(graph.call_of(id));
        if (!sweep) return std::nullopt;
        const ir::NodeId result =
            into.call(sweep->call, in)[sweep->results[graph[id].as<ir::CallResult>().output]];
        const Shape& lanes = into[result].shape;
        const Shape& wanted = graph[id].shape;
        if (element_count(lanes) == element_count(wanted)) return into.reshape(result, wanted);
        // Every lane has carried the same number.
        return into.broadcast(into.load(result, ir::unravelled(lanes, {}), {}), wanted);
      });
}

}  // namespace pinion::optimizer
