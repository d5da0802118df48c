#pragma once

#include <pinion/circuit.hpp>

namespace pinion::testing {

enum class Reach : std::uint8_t {
  local,   ///< Only stencils feed back, so steps can be blocked.
  global,  ///< Reductions, slices, flips and wide filters do too.
};

/// A circuit with feedback, of an awkward size. Its values stay bounded and depend smoothly on each
/// other, so that rounding errors stay small.
Circuit random_circuit(unsigned seed, Reach reach, std::int64_t more_rows = 0,
                       std::int64_t more_columns = 0);

/// Gives most states and some constant tables of such a circuit a narrow format.
Circuit with_random_storage(Circuit circuit, unsigned seed);

/// A circuit of many kernels that branch and join. Unless 3 divides the seed, some are CPU kernels.
Circuit random_dataflow(unsigned seed, std::int64_t side);

}  // namespace pinion::testing
