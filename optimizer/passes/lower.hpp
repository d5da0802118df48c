#pragma once

#include <vector>

#include "core/circuit/circuit_data.hpp"
#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::optimizer {

/// Some of a computation's roots.
struct RootSpan {
  std::size_t first = 0;
  std::size_t count = 0;

  ir::NodeIds of(const ir::Computation& computation) const {
    const auto begin = computation.roots.begin() + static_cast<std::ptrdiff_t>(first);
    return {begin, begin + static_cast<std::ptrdiff_t>(count)};
  }
};

/// A circuit as one computation. Input slots keep their numbers, which are those of their
/// registers.
struct Lowered {
  ir::Computation whole{};
  /// One for each slot.
  std::vector<Register> registers{};

  /// The next values of `changing`.
  RootSpan next{};
  RegisterIds changing{};
  /// The initial values of `initialised`. They read no slot but params.
  RootSpan initial{};
  RegisterIds initialised{};

  /// Probes have no planes yet; their values are in the same entry of `values`.
  std::vector<NamedField> fields{};
  std::vector<RootSpan> values{};
};

/// With `probe_labels`, every named field becomes a probe.
Lowered lower(const detail::CircuitData& circuit, bool probe_labels);

}  // namespace pinion::optimizer
