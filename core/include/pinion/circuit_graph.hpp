#pragma once

#include <cstddef>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// The optimized circuit as a graph to draw: the kernels of one step and of the probes, and the
/// fields that they read and write.
struct CircuitGraph {
  struct Kernel {
    std::string name{};
    /// The phase that runs the kernel, such as "step", "refresh" or "probe_mass".
    std::string phase{};
    /// The named values that are fused in the kernel.
    std::vector<std::string> values{};
    /// The lines of the model that the kernel comes from, such as "model.pin:3,5-7".
    std::string lines{};
    bool is_on_host = false;
  };

  /// An edge between two nodes. Nodes are numbered with the fields first, and then the kernels.
  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    /// Whether the edge carries a state's next value.
    bool is_feedback = false;

    auto operator<=>(const Edge&) const = default;
  };

  std::vector<FieldInfo> fields{};
  std::vector<Kernel> kernels{};
  std::vector<Edge> edges{};
};

/// Returns the graph in Graphviz's DOT language.
std::string to_graphviz(const CircuitGraph& graph);

}  // namespace pinion
