#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// Everything that a simulation needs to resume from one time, on any device. It fits any circuit
/// that has the same params, states and sensors, with the same types.
struct Checkpoint {
  struct Entry {
    FieldInfo info{};
    Array value{};
    /// For a sensor, the number of frames that it has delivered.
    std::int64_t position = 0;
    /// Replaces `value` for a state that may not fit in host memory. It returns `count` positions
    /// along the first axis, starting at `first`, and may be called from any thread.
    std::function<Array(std::int64_t first, std::int64_t count)> read_rows{};
  };

  std::int64_t time = 0;
  Precision precision = Precision::f32;
  std::vector<Entry> fields{};
  /// Any other text that the program wants to store with the checkpoint, by key.
  std::map<std::string, std::string> notes{};
};

}  // namespace pinion
