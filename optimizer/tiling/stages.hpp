// A kernel as a chain of stages. Each stage computes a row, and later stages read it, at any small
// offset, from a rolling window of rows that stays on chip.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::optimizer {

/// A read of an earlier stage's window.
struct Tap {
  ir::NodeId source;
  Shape offset;

  auto operator<=>(const Tap&) const = default;
};

struct Stage {
  /// The nodes that the stage computes, operands first. Cheap nodes appear in every stage that uses
  /// them.
  ir::NodeIds nodes{};
  /// The nodes that are stored, or tapped by later stages.
  ir::NodeIds results{};
  /// The sinks that the stage stores. They are neither among `nodes` nor among `results`.
  ir::NodeIds sinks{};
  std::vector<Tap> taps{};
  /// On each axis, how far past the owned cells the results must be valid: low <= 0 <= high.
  std::vector<ir::Interval> margin{};

  /// While streaming, how many rows the stage runs ahead of the owned row.
  std::int64_t lead() const { return margin[0].high; }
};

/// The rows of one stage's result that stay on chip.
struct Window {
  std::size_t stage = 0;
  /// How many rows to keep while streaming, the newest included.
  std::int64_t rows = 1;
};

/// A kernel's stages and windows.
struct Pipeline {
  /// The nodes without axes, which each work-item computes once.
  ir::NodeIds prologue{};
  std::vector<Stage> stages{};
  std::map<ir::NodeId, Window> windows{};
  /// The widest margin on each axis.
  std::vector<ir::Interval> halo{};
  /// For each axis, whether the halo continues from the other side of the field.
  std::vector<bool> wraps{};
  /// Whether inputs pass through windows too, so that each is fetched once.
  bool fetches_inputs = false;

  /// Whether a load is served from a window, and not from memory.
  bool is_on_chip(const ir::Graph& graph, const ir::Node& load) const;
  /// Whether a node reads its last operand from a window.
  bool taps_window(const ir::Graph& graph, const ir::Node& node) const {
    return node.picks_cells() || is_on_chip(graph, node);
  }
  /// Whether a node comes from memory once, and a row early, however many stages use it.
  bool is_fetched(const ir::Graph& graph, const ir::Node& node) const;
  /// While streaming, how many rows ago the row that a stage taps was computed.
  std::int64_t age(std::size_t stage, const Tap& tap) const {
    return stages[windows.at(tap.source).stage].lead() - stages[stage].lead() - tap.offset[0];
  }
};

Pipeline find_stages(const Kernel& kernel, const Target& target);

}  // namespace pinion::optimizer
