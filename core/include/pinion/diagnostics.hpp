// Hooks through which a program can watch Pinion's log and compiler. docs/how-to/diagnostics.md
// describes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace pinion {

enum class LogLevel : std::uint8_t {
  info,  ///< Output that a switch has asked for.
  warning,
};

/// Receives the messages that the logger "pinion" would write to standard error. Any thread may
/// call it, but one runtime makes only one call at a time. It must not wait for a simulation.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

/// The state of the circuit after one compiler pass. It is valid only during the observer's call.
struct CompilerPass {
  /// The name of the pass, such as "simplify" or "fuse".
  std::string name;
  /// What the pass worked on: "circuit", or a phase such as "step", "steps4" or "probe_mass".
  std::string part;
  double seconds = 0;
  std::size_t nodes = 0;
  /// Returns a listing with one line for each node.
  std::function<std::string()> text;
};

/// A function that is called after each compiler pass, on the thread that launches or describes the
/// circuit.
using PassObserver = std::function<void(const CompilerPass& pass)>;

}  // namespace pinion
