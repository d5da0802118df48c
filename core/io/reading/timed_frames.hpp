// Reads forcing data: frames that each have a time, from a file with a time coordinate.
#pragma once

#include <functional>
#include <optional>
#include <pinion/array.hpp>
#include <pinion/metadata.hpp>
#include <string>
#include <vector>

namespace pinion::io {

struct TimedFrames {
  /// The time of each frame, in the clock's units. The times rise strictly.
  std::vector<double> times;
  /// Reads one frame, fitted to the sensor's type. One thread at a time may call it.
  std::function<Array(std::int64_t)> frame;
  /// The calendar, by its usual CF name, in which the times count from the clock's date. It is
  /// empty unless both the file and the clock have a date.
  std::string calendar{};
};

/// Opens a sensor's source, as `open_frames` does, if it has a time coordinate. Otherwise it
/// returns nothing, and has read nothing from a pipe.
std::optional<TimedFrames> open_timed_frames(const std::string& name, const FieldType& type,
                                             const Metadata::Clock& clock);

}  // namespace pinion::io
