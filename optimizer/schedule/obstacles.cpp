#include "optimizer/schedule/obstacles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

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
  if (call.body() != nullptr)
    return {{}, call.name, "no change is needed: its own iterations share launches where they can"};
  if (call.is_users()) return {{}, call.name, "write it with Pinion's operators, which fuse"};
  if (std::holds_alternative<ir::Fourier>(call.what))
    return {{}, call.name, "a filter of at most 81 taps, or a finite difference, stays on chip"};
  return {{}, call.name, "if the step does not need its result, compute it only in a probe"};
}

/// What to do about a few values from the grid that the step reads.
constexpr const char* for_few_values =
    "to watch such values, record a probe; to act on nearby cells, use shift and where on the "
    "whole grid";

/// Whether a load repeats its source along an axis of its own.
bool stretches(const ir::Node& load) {
  for (std::size_t axis = 0; axis < load.shape.size(); ++axis) {
    const auto ignores_axis = [&](const ir::Index& index) { return index.scales[axis] == 0; };
    if (load.shape[axis] > 1 && std::ranges::all_of(load.indices(), ignores_axis)) return true;
  }
  return false;
}

Advice about_load(const ir::Graph& graph, const ir::Node& load, std::int64_t grid_cells) {
  const Shape& source = graph[load.operands[0]].shape;
  const std::int64_t cells = element_count(load.shape);
  const char* const for_edges =
      "compute on the whole grid and choose with where, as in where(at_edge, shift(u, offsets), u)";
  if (load.shape.size() > source.size() && cells > std::max(grid_cells, element_count(source)))
    return {
        {},
        "a wide filter, or a large tensor",
        fmt::format("keep a filter to 81 taps within a radius of {}, and a tensor to 32 components",
                    max_stencil_radius)};
  if (is_translation(graph, load) && are_alike(load.shape, source))
    return {{},
            fmt::format("a shift by more than {} cells", max_stencil_radius),
            "use shorter shifts if the method allows"};
  if (stretches(load)) return {{}, "a row or column that is spread over the grid", for_edges};
  if (is_translation(graph, load))
    return {{},
            cells < element_count(source) ? "a slice of a small part of the grid"
                                          : "a small part that is padded to the grid's shape",
            for_edges};
  if (load.shape.size() < source.size() && cells < element_count(source))
    return {{}, "a read of a line or a cell of the grid", for_few_values};
  if (2 * cells <= element_count(source) || cells >= 2 * element_count(source))
    return {{},
            "a transfer between a fine and a coarse grid",
            "take more sweeps on each grid between two transfers, if the method allows"};
  return {
      {}, "a flip, transpose or reshape", "keep the state in the order in which the step needs it"};
}

Advice about(const ir::Graph& graph, NodeId id, std::int64_t grid_cells) {
  const ir::Node& node = graph[id];
  Advice advice{
      {}, "a reduction", "if the step does not need its result, compute it only in a probe"};
  if (node.op == Op::call) advice = about_call(graph.call_of(id));
  if (node.gathers() || node.op == Op::slice) advice = about_load(graph, node, grid_cells);
  if (node.op == Op::lookup)
    advice = {{},
              "a read at computed positions",
              is_small(node.shape, grid_cells)
                  ? for_few_values
                  : "for moves of less than a cell, combine shifts with where"};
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

/// Keeps only the first obstacle of a line, since the later ones usually follow from it.
void add_once(std::vector<Advice>& all, Advice advice) {
  const auto is_known = [&](const Advice& known) {
    return known.place == advice.place && (!known.place.empty() || known == advice);
  };
  if (std::ranges::none_of(all, is_known)) all.push_back(std::move(advice));
}

}  // namespace

std::vector<Advice> find_step_obstacles(const ir::Computation& step) {
  const ir::Graph& graph = step.graph;
  const std::int64_t cells = largest_domain(graph, step.roots);
  std::vector<bool> needs_grid(graph.size());
  const auto is_from_grid = [&](NodeId id) { return needs_grid[id]; };
  const ir::NodeIds order = needed_by(graph, step.roots);
  // The loads of a reduction along an axis stand for it, and the work of a loop's line for the
  // loop.
  std::unordered_map<NodeId, NodeId> fold_of;
  std::unordered_map<std::string, NodeId> loop_at;
  for (NodeId id : order) {
    if (graph.loop_of(id) != nullptr) loop_at[graph.debug_info(id).place] = id;
    if (graph[id].op != Op::fold || graph[id].as<ir::Fold>().contracts) continue;
    for (NodeId term : fold_body(graph, graph[id])) fold_of[term] = id;
  }
  const auto cause_of = [&](NodeId id) {
    const std::string& place = graph.debug_info(id).place;
    if (!place.empty() && loop_at.contains(place)) return loop_at.at(place);
    return fold_of.contains(id) ? fold_of.at(id) : id;
  };
  std::vector<Advice> all;
  for (NodeId id : order) {
    const ir::Node& node = graph[id];
    if (!node.varies()) continue;
    const bool is_grid = node.op == Op::input && !is_small(node.shape, cells);
    needs_grid[id] = is_grid || std::ranges::any_of(node.operands, is_from_grid);
    const auto is_stored_grid = [&](NodeId operand) {
      return needs_grid[operand] ||
             (graph[operand].varies() && !is_small(graph[operand].shape, cells));
    };
    if (node.op == Op::call || std::ranges::any_of(stored_operands(graph, node), is_stored_grid))
      add_once(all, about(graph, cause_of(id), cells));
  }
  return all;
}

std::optional<Advice> find_many_scatters(const ir::Computation& step) {
  constexpr std::size_t max_lists = 3;
  const ir::Graph& graph = step.graph;
  std::set<NodeId> lists;
  std::string place;
  for (NodeId id : needed_by(graph, step.roots)) {
    if (graph[id].op != Op::add_points) continue;
    lists.insert(graph[id].operands[0]);
    place = graph.debug_info(id).place;
  }
  if (lists.size() <= max_lists) return std::nullopt;
  return Advice{place, fmt::format("each of {} scatters adds work at every cell", lists.size()),
                "give all the points to one scatter"};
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
      add_once(all, {graph.debug_info(id).place, "a second pass over the grid",
                     "record the results of one pass, such as the sums of u and of u * u, or "
                     "record it less often"});
    } else if (node.op == Op::call ||
               (!is_sampled && !is_aligned && any_of(stored_operands(graph, node), is_on_chip))) {
      add_once(all, {graph.debug_info(id).place, about(graph, id, grid_cells).cause,
                     "record it less often"});
    }
  }
  return all;
}

}  // namespace pinion::optimizer
