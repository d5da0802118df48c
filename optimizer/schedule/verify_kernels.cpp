#include "optimizer/schedule/verify_kernels.hpp"

#include <algorithm>
#include <pinion/error.hpp>

#include "core/ir/print.hpp"

namespace pinion::optimizer {

void verify_kernels(const ir::Computation& computation, const std::vector<FusedKernel>& kernels,
                    const ir::Postconditions& promised) {
  const ir::Graph& graph = computation.graph;
  std::vector<bool> is_stored(graph.size());
  const auto require_in_memory = [&](const ir::NodeIds& nodes, const std::string& rule) {
    for (ir::NodeId id : nodes) {
      if (!is_stored[id] && !graph[id].is_given())
        throw Error("the kernels break the rule that " + rule + ", at " + to_text(graph, id));
    }
  };
  for (const FusedKernel& fused : kernels) {
    require_in_memory(fused.reads, "a value is stored before it is read");
    for (ir::NodeId id : fused.writes) is_stored[id] = true;
    if (fused.is_call) continue;

    const Kernel& kernel = fused.kernel;
    ir::verify(kernel.graph, kernel.outputs, promised);
    const auto is_like = [&](ir::NodeId argument, ir::NodeId id) {
      return kernel.graph[argument].type == graph[id].type &&
             kernel.graph[argument].shape == graph[id].shape &&
             kernel.graph[argument].format == graph[id].format;
    };
    if (!std::ranges::equal(kernel.inputs, fused.reads, is_like) ||
        !std::ranges::equal(kernel.outputs, fused.writes, is_like))
      throw Error(
          "the kernels break the rule that an argument has its value's type, shape and format");
  }
  require_in_memory(computation.roots, "every root is stored");
}

}  // namespace pinion::optimizer
