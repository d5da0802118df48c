#include "core/ir/surrogate.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::Method;
using ir::NodeId;

/// A point list takes the square of its points to build. That must be little beside a pass over the
/// grid, unless the points stay where they are.
bool suits_point_list(const ir::Graph& graph, const ir::Node& node) {
  const ir::Node& added = graph[node.operands[1]];
  const double points = std::max(node.as<ir::Choice>().figure - 256, 0.0);
  return !graph[added.operands[0]].varies() ||
         points * points <= static_cast<double>(element_count(node.shape));
}

bool suits(const ir::Graph& graph, const ir::Node& node, const Target& target,
           const Options& options) {
  const auto& choice = node.as<ir::Choice>();
  const bool has_device = target.schedule_kind != ScheduleKind::host;
  const double products = choice.figure * static_cast<double>(element_count(node.shape));
  // Below this, the several launches of a transform cost more than a GPU spends on a direct filter.
  const bool is_large = products >= (target.schedule_kind == ScheduleKind::gpu ? 0x1p25 : 0x1p21);
  // A longer row takes the library more than one pass, which it cannot fuse with the product.
  constexpr std::int64_t longest_fused_row = 16 << 10;
  switch (choice.method) {
    case Method::separable_filter:
      return has_device &&
             choice.figure <= (target.precision == Precision::f32 ? 0x1p-22 : 0x1p-50);
    case Method::fourier_filter: return has_device && is_large && choice.figure >= 300;
    case Method::fused_fourier_filter:
      return has_device && is_large && choice.figure >= 100 &&
             choice.transformed.back() * target.real_bytes() <= longest_fused_row;
    // On a CPU, the library is slower than a generated loop.
    case Method::library_product:
      return target.schedule_kind == ScheduleKind::gpu && is_large && choice.figure >= 64;
    case Method::merged_projection: return options.optimize && options.project_frame_merging;
    case Method::merged_back_projection:
      return options.optimize && options.back_project_frame_merging;
    case Method::merged_filter_adjoint: return options.optimize && options.filter_adjoint_merging;
    case Method::tiled_frames: return has_device && options.fast_project_frame;
    case Method::point_list: return has_device && suits_point_list(graph, node);
  }
  return false;
}

}  // namespace

Computation choose_methods(const Computation& computation, const Target& target,
                           const Options& options) {
  return rewrite(computation,
                 [&](ir::Graph& into, NodeId id, const ir::NodeIds& in) -> std::optional<NodeId> {
                   const ir::Node& node = computation.graph[id];
                   if (computation.graph.rule_of(id) != nullptr)
                     return in[node.as<ir::CallResult>().output];
                   if (ir::has_surrogate(computation.graph, node))
                     return into.broadcast(in[1], node.shape);
                   if (node.op != ir::Op::choice) return std::nullopt;
                   return in[suits(computation.graph, node, target, options) ? 1 : 0];
                 });
}

}  // namespace pinion::optimizer
