#pragma once

#include <cstdint>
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
  };

  std::int64_t time = 0;
  Precision precision = Precision::f32;
  std::vector<Entry> fields{};
  /// Whatever else the program wants to keep with it.
  std::map<std::string, std::string> notes{};
};

}  // namespace pinion
