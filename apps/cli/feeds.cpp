#include "apps/cli/feeds.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "core/io/frames.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {

/// One source, and how far it got.
class Feed {
 public:
  Feed(std::string option, std::string source, FieldType type)
      : option_(std::move(option)),
        source_(std::move(source)),
        type_(std::move(type)),
        reader_(io::open_frames(source_, type_)) {}

  static Sensor as_sensor(const std::shared_ptr<Feed>& feed) {
    // Unpipelined, it takes no frame that the run does not use, and still reads while the device
    // works.
    return {
        .read = [feed](const View& frame, std::int64_t) { return feed->read(frame); },
        .reset = [feed] { feed->rewind(); },
        .interrupt =
            [feed] {
              const std::scoped_lock lock(feed->replacing_);
              feed->reader_->interrupt();
            },
        .pipelined = false,
        .encoding = feed->reader_->encoding(),
        .own_thread = true,
        .seek = [feed](std::int64_t position) { feed->reader_->skip(feed->frames_ = position); }};
  }

  bool is_pipe() const { return source_ == "-" || std::filesystem::is_other(source_); }

  std::optional<std::string> shortfall(std::optional<std::int64_t> steps) const {
    if (!has_ended_) return std::nullopt;
    const std::string head =
        fmt::format("--sensor {} ended after {}", option_, counted(frames_, "frame"));
    if (!problem_.empty()) return fmt::format("{}: {}", head, problem_);
    if (frames_ > steps.value_or(0)) return std::nullopt;
    return steps ? fmt::format("{}, but --steps {} needs {}", head, *steps, *steps + 1) : head;
  }

 private:
  /// A pipe goes on from where it is.
  void rewind() {
    if (frames_ == 0 || is_pipe()) return;
    std::unique_ptr<io::FrameReader> fresh =
        with_context(source_, [&] { return io::open_frames(source_, type_); });
    const std::scoped_lock lock(replacing_);
    reader_ = std::move(fresh);
    frames_ = 0;
    has_ended_ = false;
  }

  /// A source that breaks off ends the run like any other, so that its outputs are written.
  Reading read(const View& frame) {
    try {
      if (reader_->read(frame)) {
        ++frames_;
        return Reading::data;
      }
    } catch (const Error& error) {
      problem_ = error.what();
    }
    has_ended_ = true;
    return Reading::ended;
  }

  std::string option_;
  std::string source_;
  FieldType type_;
  std::mutex replacing_;
  std::unique_ptr<io::FrameReader> reader_;
  // These two are settled before `has_ended_` is set.
  std::int64_t frames_ = 0;
  std::string problem_;
  std::atomic<bool> has_ended_ = false;
};

Option sensor_option() {
  return {"sensor", Option::repeated, "NAME=SOURCE",
          "Feeds a sensor one frame for each time, from a video, a sequence of images, an array "
          "with a leading time axis, a CSV file, or - (standard input: little-endian float32, or "
          "RGB bytes for colour). May be repeated."};
}

Feeds::Feeds(const CommandLine& line, Circuit& circuit, const Log& log) {
  std::vector<FieldInfo> sensors = circuit.fields();
  std::erase_if(sensors, [](const FieldInfo& field) { return field.role != FieldRole::sensor; });
  Words names;
  for (const FieldInfo& sensor : sensors) names.push_back(sensor.name);
  int readers_of_input = 0;
  for (const std::string& option : line.repeated("sensor")) {
    const auto [name, source] = split_assignment(option, "--sensor NAME=SOURCE");
    const auto sensor = std::ranges::find(sensors, name, &FieldInfo::name);
    try {
      if (sensor == sensors.end()) {
        reject("the model has no sensor '{0}' (declare one as `sensor {0} = INITIAL`){1}", name,
               suggestion(name, names));
      }
      if (source == "-" && ++readers_of_input > 1)
        reject("standard input can feed only one sensor");
      if (source == "-" && line.has("resume"))
        log.warn("standard input is taken to start with the frame after the checkpoint's");
      all_.push_back(std::make_shared<Feed>(option, source, sensor->type));
      circuit.connect(name, Feed::as_sensor(all_.back()));
    } catch (const InputError& error) {
      reject("--sensor {}: {}", option, error.what());
    }
  }
}

bool Feeds::can_rewind() const { return std::ranges::none_of(all_, &Feed::is_pipe); }

std::optional<std::string> Feeds::shortfall(std::optional<std::int64_t> steps) const {
  for (const auto& feed : all_) {
    if (auto reason = feed->shortfall(steps)) return reason;
  }
  return std::nullopt;
}

}  // namespace pinion::cli
