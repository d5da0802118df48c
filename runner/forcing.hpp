#pragma once

#include <pinion/runner.hpp>

#include "core/io/reading/timed_frames.hpp"
#include "core/support/log.hpp"
#include "runner/clock.hpp"
#include "runner/window_reader.hpp"

namespace pinion::runner {

/// Feeds one sensor from a file that has a time coordinate. The circuit itself interpolates, in a
/// window of consecutive frames on the device, so the host has nothing to do until the clock leaves
/// that window. A small file is one window.
class Forcing {
 public:
  /// Replaces the sensor in the circuit. `label` is what messages call the source.
  Forcing(std::string label, const RunOptions::Source& source, io::TimedFrames file,
          const Clock& clock, Circuit& circuit);

  const std::string& sensor() const { return sensor_.name; }
  const std::string& calendar() const { return file_.calendar; }

  /// Refuses a run whose clock starts before the first frame, or is too coarse for the frames
  /// there.
  void check_start(double time) const;
  /// The time up to which the file gives values.
  double end() const;
  /// Says where and why the frames end, with a verb such as "ended".
  std::string describe_end(std::string_view verb) const;
  /// Whether the frames end early, because one could not be read.
  bool is_broken() const { return !read_error_.empty(); }

  /// Whether the frames are streamed. If not, they are all part of the circuit.
  bool has_windows() const { return reader_ != nullptr; }
  /// The time at which `load` must be called again. It is infinite if there is no further window.
  double window_end() const;
  /// Gives the simulation the window that starts with the last frame that the clock has reached.
  void load(const Simulation& simulation, double time);

  // A checkpoint file has the sensor as the model declares it, and no window. These convert a
  // checkpoint from that form to the circuit's, and back.
  void fit_to_circuit(Checkpoint& checkpoint) const;
  void fit_to_model(Checkpoint& checkpoint, const Simulation& simulation) const;

 private:
  /// Returns the times of the window from `first_` on. Past the last frame it repeats that.
  Array window_times() const;

  std::string label_;
  FieldInfo sensor_;
  bool is_held_;
  io::TimedFrames file_;
  const Clock& clock_;
  /// The number of frames in a window.
  std::int64_t length_;
  std::int64_t first_ = 0;
  /// The hidden sensors for the window's frames and times, unless these are constants.
  std::vector<FieldInfo> window_fields_;
  /// It is null unless the frames are streamed.
  std::unique_ptr<WindowReader> reader_;
  std::string read_error_;
};

/// Returns a forcing for each source that has a time coordinate, if there is a clock.
std::vector<Forcing> open_forcings(const RunOptions& options, const Clock* clock, Circuit& circuit,
                                   const Log& log);

/// Returns the calendar of those forcings that have dates, or an empty name.
std::string calendar_of(const std::vector<Forcing>& forcings);

}  // namespace pinion::runner
