#include "optimizer/schedule/obstacles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::Op;

Advice about_call(const ir::Call& call) {
  if (std::holds_alternative<ir::Accumulate>(call.what))
    return {{},
            "a scatter of many points",
            "scatter at most 8,000 fixed points, or a few hundred that move, of 32 components or "
            "fewer"};
  if (call.is_users()) return {{}, call.name, "write it with Pinion's operators, which fuse"};
  if (std::holds_alternative<ir::Fourier>(call.what))
    return {{}, call.name, "a filter of at most 81 taps, or a finite difference, stays on chip"};
  return {{}, call.name, "if the step does not need its result, compute it only in a probe"};
}

Advice about_load(const ir::Graph& graph, const ir::Node& load) {
  const Shape& source = graph[load.operands[0]].shape;
  if (is_translation(graph, load) && are_alike(load.shape, source))
    return {{},
            fmt::format("a shift by more than {} cells", max_stencil_radius),
            "use shorter shifts if the method allows"};
  if (load.shape.size() > source.size() && element_count(load.shape) > element_count(source))
    return {
        {},
        "a wide filter, or a large tensor",
        fmt::format("keep a filter to 81 taps within a radius of {}, and a tensor to 32 components",
                    max_stencil_radius)};
  if (element_count(load.shape) > element_count(source))
    return {
        {}, "a resampling to a finer grid", "if the coarse field changes slowly, make it a param"};
  if (2 * element_count(load.shape) <= element_count(source))
    return {
        {},
        "a slice or resampling that keeps a small part of a field",
        "to copy an edge, write where(y == 0, shift(u, [-1, 0]), u); to watch cells, use a probe"};
  return {
      {}, "a flip, transpose or reshape", "keep the state in the order in which the step needs it"};
}

Advice about(const ir::Graph& graph, NodeId id) {
  const ir::Node& node = graph[id];
  Advice advice{
      {}, "a reduction", "if the step does not need its result, compute it only in a probe"};
  if (node.op == Op::call) advice = about_call(graph.call_of(id));
  if (node.gathers() || node.op == Op::slice) advice = about_load(graph, node);
  if (node.op == Op::lookup)
    advice = {{},
              "a read at computed positions, as by sample or warp,",
              "for moves of less than a cell, combine shifts with where"};
  if (node.op == Op::add_points)
    advice = {{},
              "a scatter of values from the grid",
              "a scatter of values that depend only on time or sensors costs nothing"};
  advice.place = graph.debug_info(id).place;
  return advice;
}

/// Returns the operands that a node needs in memory.
std::span<const NodeId> stored_operands(const ir::Graph& graph, const ir::Node& node) {
  const bool is_far = node.is_sink() || (node.gathers() && !is_stencil(graph, node));
  return is_far ? node.operands : node.whole_operands();
}

void add_once(std::vector<Advice>& all, Advice advice) {
  if (std::ranges::count(all, advice) == 0) all.push_back(std::move(advice));
}

}  // namespace

std::vector<Advice> find_step_obstacles(const ir::Computation& step) {
  const ir::Graph& graph = step.graph;
  const std::int64_t cells = largest_domain(graph, step.roots);
  std::vector<bool> needs_grid(graph.size());
  const auto is_from_grid = [&](NodeId id) { return needs_grid[id]; };
  std::vector<Advice> all;
  for (NodeId id : needed_by(graph, step.roots)) {
    const ir::Node& node = graph[id];
    if (!node.varies()) continue;
    const bool is_grid = node.op == Op::input && !is_small(node.shape, cells);
    needs_grid[id] = is_grid || std::ranges::any_of(node.operands, is_from_grid);
    const auto is_stored_grid = [&](NodeId operand) {
      return needs_grid[operand] ||
             (graph[operand].varies() && !is_small(graph[operand].shape, cells));
    };
    if (node.op == Op::call || std::ranges::any_of(stored_operands(graph, node), is_stored_grid))
      add_once(all, about(graph, id));
  }
  return all;
}

std::vector<Advice> find_sample_obstacles(const ir::Computation& samples, std::int64_t grid_cells) {
  const ir::Graph& graph = samples.graph;
  std::vector<bool> is_on_chip(graph.size());
  std::vector<bool> needs_sink(graph.size());
  const auto any_of = [](std::span<const NodeId> nodes, const std::vector<bool>& marks) {
    return std::ranges::any_of(nodes, [&](NodeId id) { return marks[id]; });
  };
  std::vector<Advice> all;
  for (NodeId id : needed_by(graph, samples.roots)) {
    const ir::Node& node = graph[id];
    if (!node.varies()) continue;
    const bool is_sampled = node.is_sink() && node.op != Op::reduce;
    const bool is_aligned =
        is_translation(graph, node) && are_alike(node.shape, graph[node.operands[0]].shape);
    const bool reads_chip = any_of(node.operands, is_on_chip);
    is_on_chip[id] = !node.is_sink() && (reads_chip || node.operands.empty()) &&
                     !is_small(node.shape, grid_cells);
    needs_sink[id] = is_sampled || any_of(node.operands, needs_sink);
    if (reads_chip && any_of(node.operands, needs_sink)) {
      add_once(all,
               {graph.debug_info(id).place, "a second pass over the grid",
                "record the sums of one pass, such as those of u and of u * u, and combine them"});
    } else if (node.op == Op::call ||
               (!is_sampled && !is_aligned && any_of(stored_operands(graph, node), is_on_chip))) {
      add_once(all, {graph.debug_info(id).place, about(graph, id).cause, "record it less often"});
    }
  }
  return all;
}

}  // namespace pinion::optimizer
