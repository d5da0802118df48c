// The first pass, which turns a circuit's declarations into one computation.
#pragma once

#include <map>
#include <vector>

#include "core/circuit/circuit_data.hpp"
#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::optimizer {

/// Consecutive roots of a computation. A span stays valid when a pass rewrites the computation.
struct RootSpan {
  std::size_t first = 0;
  std::size_t count = 0;

  ir::NodeIds of(const ir::Computation& computation) const {
    const auto begin = computation.roots.begin() + static_cast<std::ptrdiff_t>(first);
    return {begin, begin + static_cast<std::ptrdiff_t>(count)};
  }
};

/// A circuit as one computation. The number of each input slot is that of its register.
struct Lowered {
  ir::Computation whole{};
  /// The register of each input slot.
  std::vector<Register> registers{};

  /// The next values of the registers in `changing`.
  RootSpan next{};
  RegisterIds changing{};
  /// The initial values of the registers in `initialised`. They read no slot but params.
  RootSpan initial{};
  RegisterIds initialised{};

  /// Every named field. A probe has no planes yet.
  std::vector<NamedField> fields{};
  /// For each field, the values of its planes if it is a probe.
  std::vector<RootSpan> values{};
  /// For each sensor that is read ahead, by its place among the fields, its rings.
  std::map<std::size_t, RegisterIds> rings{};
};

/// The most numbers in a frame of a sensor that is read ahead.
constexpr std::int64_t max_ring_frame = 16384;

/// Whether a sensor allows being read ahead, and has frames that are small enough.
bool can_read_ahead(const detail::CircuitData& circuit, const detail::ConnectedSensor& sensor);

/// Gives the reals their precision, adds the rounding to storage formats, substitutes initial
/// values, and marks the states that never change. A sensor that is read ahead becomes a state,
/// whose next value comes from a ring. With `probe_labels`, every field that a model names becomes
/// a probe.
Lowered lower(const detail::CircuitData& circuit, Precision precision, bool probe_labels);

}  // namespace pinion::optimizer
