#include "runner/sensor_sources.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "core/circuit/circuit_data.hpp"
#include "core/io/reading/frames.hpp"
#include "core/support/messages.hpp"
#include "runner/options.hpp"

namespace pinion::runner {

namespace {

bool is_forced(const RunOptions::Source& source, const std::vector<Forcing>& forcings) {
  return std::ranges::count(forcings, source.sensor, &Forcing::sensor) > 0;
}

}  // namespace

/// Reads one sensor's frames from a file or a pipe, and remembers how the reading ended.
class SensorSource {
 public:
  /// `label` is what messages call this source.
  SensorSource(std::string label, std::string path, FieldType type)
      : label_(std::move(label)),
        path_(std::move(path)),
        type_(std::move(type)),
        reader_(io::open_frames(path_, type_)) {}

  static Sensor as_sensor(const std::shared_ptr<SensorSource>& source) {
    // The sensor is not pipelined, so that it takes no frame from a pipe that the run does not use.
    // It still reads while the device works.
    return {.read = [source](const View& frame, std::int64_t) { return source->read(frame); },
            .reset = [source] { source->rewind(); },
            .interrupt = [source] { source->interrupt(); },
            .pipelined = false,
            .encoding = source->reader_->encoding(),
            .own_thread = true,
            .seek = [source](std::int64_t position) { source->seek(position); },
            .reads_ahead = !source->is_pipe()};
  }

  bool is_pipe() const { return runner::is_pipe(path_); }

  std::string problem(const RunOptions& options, std::int64_t time) const {
    // An end that was only read ahead has not been reached.
    if (!has_ended_ || frames_ > time + 1) return {};
    std::string head = fmt::format("{} ended after {}", label_, counted(frames_, "frame"));
    if (!read_error_.empty()) return fmt::format("{}: {}", head, read_error_);
    if (options.end_time && !options.steps)
      return fmt::format("{}, and so before {}", head, option_name(options, "end_time"));
    if (frames_ > options.steps.value_or(0)) return {};
    if (!options.steps) return head;
    return fmt::format("{}, but {} {} needs {}", head, option_name(options, "steps"),
                       *options.steps, *options.steps + 1);
  }

 private:
  /// Goes back to a file's first frame. A pipe cannot, and goes on from where it is.
  void rewind() {
    if (frames_ == 0 || is_pipe()) return;
    std::unique_ptr<io::FrameReader> fresh =
        with_context(path_, [&] { return io::open_frames(path_, type_); });
    const std::scoped_lock lock(reader_mutex_);
    reader_ = std::move(fresh);
    frames_ = 0;
    has_ended_ = false;
  }

  void seek(std::int64_t position) {
    if (frames_ > 0 && is_pipe()) return;
    frames_ = position;
    reader_->skip(position);
  }

  void interrupt() {
    const std::scoped_lock lock(reader_mutex_);
    reader_->interrupt();
  }

  /// A read error counts as the end of the source, so that the run's outputs are still written.
  Reading read(const View& frame) {
    try {
      if (reader_->read(frame)) {
        ++frames_;
        return Reading::data;
      }
    } catch (const Error& error) {
      read_error_ = error.what();
    }
    has_ended_ = true;
    return Reading::ended;
  }

  std::string label_;
  std::string path_;
  FieldType type_;
  /// Keeps `interrupt`, which another thread calls, from using a reader that is being replaced.
  std::mutex reader_mutex_;
  std::unique_ptr<io::FrameReader> reader_;
  // Another thread may read `frames_` and `read_error_` once `has_ended_` is set.
  std::int64_t frames_ = 0;
  std::string read_error_;
  std::atomic<bool> has_ended_ = false;
};

SensorSources::SensorSources(const RunOptions& options, const std::vector<Forcing>& forcings,
                             Circuit& circuit, const Log& log) {
  int readers_of_input = 0;
  for (const RunOptions::Source& source : options.sources) {
    if (is_forced(source, forcings)) continue;
    const std::string path = source.path;
    const std::string label = source_label(options, source);
    with_context(label, [&] {
      const FieldType type = sensor_type(source.sensor, circuit);
      if (path == "-" && ++readers_of_input > 1) reject("standard input can feed only one sensor");
      if (path == "-" && options.resume.path)
        log.warn("standard input is taken to start with the frame after the checkpoint's");
      sources_.push_back(std::make_shared<SensorSource>(label, path, type));
      circuit.connect(source.sensor, SensorSource::as_sensor(sources_.back()));
    });
  }

  const detail::CircuitData& data = *detail::Access::data(circuit);
  for (const detail::ConnectedSensor& sensor : data.host.sensors) {
    const std::string& name = data.declarations[sensor.declaration].info.name;
    connected_sensors_.insert(name);
    if (!sensor.source.seek)
      rewind_obstacle_ = fmt::format("the sensor '{}' has no function to seek with", name);
  }
  if (std::ranges::any_of(sources_, &SensorSource::is_pipe))
    rewind_obstacle_ = "a sensor reads a pipe";
}

void connect_placeholders(const RunOptions& options, const std::vector<Forcing>& forcings,
                          Circuit& circuit) {
  for (const RunOptions::Source& source : options.sources) {
    if (is_forced(source, forcings)) continue;
    sensor_type(source.sensor, circuit);
    circuit.connect(source.sensor,
                    Sensor{.read = [](const View&, std::int64_t) { return Reading::ended; },
                           .pipelined = false,
                           .reads_ahead = !is_pipe(source.path)});
  }
}

std::string SensorSources::problem(const RunOptions& options, std::int64_t time) const {
  for (const auto& source : sources_) {
    if (std::string text = source->problem(options, time); !text.empty()) return text;
  }
  return {};
}

}  // namespace pinion::runner
