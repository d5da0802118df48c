#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// All that a simulation needs to go on from one time, on any device. It fits each circuit that has
/// the same params, states and sensors, with the same types.
struct Checkpoint {
  struct Entry {
    FieldInfo info{};
    Array value{};
    /// For a sensor, the frames that it has given.
    std::int64_t position = 0;
    /// Stands in for `value`, for a state that need not fit in memory. It gives `count` positions
    /// along the first axis, and may be called from any thread.
    std::function<Array(std::int64_t first, std::int64_t count)> read_rows{};
  };

  std::int64_t time = 0;
  Precision precision = Precision::f32;
  std::vector<Entry> fields{};
  /// Whatever else the program wants to keep with it.
  std::map<std::string, std::string> notes{};
};

}  // namespace pinion
