// Computes a sensor within its circuit, from frames at given times of the clock.
#pragma once

#include <pinion/circuit.hpp>

namespace pinion {

/// A sensor's values at some times.
struct TimedValues {
  /// It has the sensor's type, with an axis of times in front.
  Field frames;
  /// The times, which must not fall.
  Field times;
  /// Whether each frame holds until the next. If not, they are interpolated linearly.
  bool is_held = false;
  /// If the times are nearly even, their mean interval, which saves a search.
  std::optional<double> interval{};
};

/// Returns the `TimedValues::interval` that holds for any consecutive part of these times, if one
/// does.
std::optional<double> even_interval(const std::vector<double>& times);

/// Makes a sensor a probe with the value that the frames have at the time of the circuit's clock,
/// and uses that wherever the sensor was used. Outside the times, the nearest frame holds.
void replace_sensor(Circuit& circuit, const std::string& sensor, const TimedValues& values);

}  // namespace pinion
