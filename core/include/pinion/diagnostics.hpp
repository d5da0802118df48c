// Ways for a program to see inside Pinion. docs/diagnostics.md describes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace pinion {

enum class LogLevel : std::uint8_t {
  info,  ///< A switch has asked for it.
  warning,
};

/// Takes what the logger "pinion" would write to standard error. Any thread may call it, but for
/// one runtime only one at a time. It must not wait for a simulation.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

/// The circuit as a pass of the compiler has left it. It is valid only during the observer's call.
struct CompilerPass {
  /// "simplify", "fuse", ...
  std::string name;
  /// What it worked on: "circuit", or a phase such as "step", "steps4" or "probe_mass".
  std::string part;
  double seconds = 0;
  std::size_t nodes = 0;
  /// A line for each node.
  std::function<std::string()> text;
};

/// Runs on the thread that launches or describes a circuit.
using PassObserver = std::function<void(const CompilerPass& pass)>;

}  // namespace pinion
