// Additions to a circuit that show whether a state has ever held a NaN or an infinity.
#pragma once

#include <pinion/circuit.hpp>

namespace pinion {

/// The name of a 0-D probe that is 0 while all states and range probes are finite, and NaN
/// otherwise.
constexpr const char* guard_probe = "(guard)";
/// The name of the 0-D state in which `Guard::freeze` counts the steps since the probe became NaN.
constexpr const char* guard_counter = "(frozen for)";

/// Returns the name of the 0-D state that becomes NaN once one of a circuit's `range_checks` fails.
std::string range_state(std::size_t check);
/// Returns the name of the probe of that state's next value, which is NaN as soon as the check
/// fails.
std::string range_probe(std::size_t check);

enum class Guard : std::uint8_t {
  /// Once a state holds a NaN or an infinity, some state holds one at every later time. This needs
  /// no reduction in the feedback loop, and so keeps time blocking, but a replay must find the
  /// first time.
  persist,
  /// The states stop changing once one is not finite. This is for a run that cannot be replayed.
  freeze,
};

/// Adds the guard. A state that would saturate its storage format becomes infinite instead. While
/// all states are finite, the guard changes no bit of any field.
void add_finite_guard(Circuit& circuit, Guard guard);

}  // namespace pinion
