#pragma once

#include <string>
#include <vector>

namespace pinion {

/// Says which derivative of a circuit's run is wanted. All members name fields.
struct DerivativeQuery {
  /// The fields that have cotangents at the final time.
  std::vector<std::string> outputs{};
  /// The fields that have cotangents at the start of each step.
  std::vector<std::string> recorded{};
  /// The params, states and sensors whose cotangents are wanted.
  std::vector<std::string> wrt{};
  /// The states and sensors whose first values are given, in place of their initial ones.
  std::vector<std::string> given{};
  /// The sensors that have a frame for each time.
  std::vector<std::string> series{};
  /// Whether the values of `outputs` are wanted too.
  bool wants_values = false;
  /// Whether a cotangent may be 0 because a branch outside the circuit has left a NaN unused.
  bool follows_branches = false;

  bool operator==(const DerivativeQuery&) const = default;
};

}  // namespace pinion
