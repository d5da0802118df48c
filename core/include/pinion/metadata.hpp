// What a circuit says about its fields beside their numbers: coordinates, the clock and units.
// docs/reference/coordinates.md is the reference.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pinion {

/// What one field's numbers mean. Any text may be empty.
struct FieldMetadata {
  /// For each of the field's axes, the name of a declared axis, or an empty name if it has no
  /// coordinates. Tensor axes have no entry.
  std::vector<std::string> axes{};
  std::string units{};
  std::string long_name{};
};

/// The metadata of a whole circuit. It changes no result, and no checkpoint depends on it.
struct Metadata {
  /// The name of an ensemble's first axis in `FieldMetadata::axes`. No declared axis can have it.
  static constexpr const char* member_axis = "(member)";

  /// A coordinate for each position along an axis.
  struct Axis {
    std::string name{};
    std::vector<double> values{};
    std::string units{};
  };

  /// The field that gives the physical time. It can be read by its name.
  struct Clock {
    std::string name{};
    std::string units{};
    /// Whether the members of an ensemble may be at different times after the same step.
    bool differs_by_member = false;
  };

  struct Members {
    std::int64_t count = 0;
    /// For each swept param, its value in each member.
    std::vector<Axis> sweeps{};
  };

  /// In the order of their declarations. Each can be read by its name.
  std::vector<Axis> axes{};
  std::optional<Clock> clock{};
  /// Present if the circuit is an ensemble.
  std::optional<Members> members{};
  /// An entry for each param, state, sensor and probe, with a name for each of its axes.
  std::map<std::string, FieldMetadata> fields{};

  /// Returns the declared axis with this name, or null.
  const Axis* find_axis(const std::string& name) const;
};

}  // namespace pinion
