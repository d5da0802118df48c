// Additions to a circuit that show whether a state has ever held a NaN or an infinity.
#pragma once

#include <pinion/circuit.hpp>

namespace pinion {

/// A 0-D probe that is 0 while all states are finite, and NaN otherwise.
constexpr const char* guard_probe = "(guard)";
/// With `freeze`, a 0-D state: the steps since that was first NaN.
constexpr const char* guard_counter = "(frozen for)";

enum class Guard : std::uint8_t {
  /// Once a state is not finite, one always is. That needs no reduction in the feedback loop, and
  /// so keeps time blocking, but the first time must be found by a replay.
  stick,
  /// The states stay as they are from that time on, for a run that cannot be replayed.
  freeze,
};

/// Until then, it changes no bit of any field.
void add_finite_guard(Circuit& circuit, Guard guard);

}  // namespace pinion
