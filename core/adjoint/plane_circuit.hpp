// Makes a computation into a circuit that a simulation can run. Each field is one plane, and is
// named after its slot.
#pragma once

#include "core/adjoint/dependence.hpp"
#include "core/circuit/circuit_data.hpp"

namespace pinion::adjoint {

inline std::string name_of_slot(std::uint32_t slot) { return std::to_string(slot); }

struct PlaneCircuit {
  Circuit circuit;
  /// The slots that the computation reads.
  Slots inputs;
};

/// When the roots of a plane circuit are computed.
enum class Computed : std::uint8_t { at_reset, each_step };

/// Root k becomes the state of the slot `results[k]`. An input is a param if its slot is one of
/// `original`, and else a sensor. A slot of `original` keeps its storage format. All start as
/// zeros.
PlaneCircuit make_plane_circuit(const ir::Computation& computation,
                                const std::vector<std::uint32_t>& results, Computed when,
                                const detail::CircuitData& original);

}  // namespace pinion::adjoint
