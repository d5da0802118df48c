#pragma once

#include <cstddef>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// The optimized circuit, for drawing: the kernels of one step and of the probes, and the fields
/// between which they stand.
struct CircuitGraph {
  struct Kernel {
    std::string name{};
    /// "step", "refresh", "probe_mass", ...
    std::string phase{};
    /// The named values that are fused in it.
    std::vector<std::string> values{};
    /// "model.pin:3,5-7"
    std::string lines{};
    bool is_on_host = false;
  };

  /// The nodes are numbered: first the fields, then the kernels.
  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    /// It carries a state's next value.
    bool is_feedback = false;

    auto operator<=>(const Edge&) const = default;
  };

  std::vector<FieldInfo> fields{};
  std::vector<Kernel> kernels{};
  std::vector<Edge> edges{};
};

/// In the DOT language.
std::string to_graphviz(const CircuitGraph& graph);

}  // namespace pinion
