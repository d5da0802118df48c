#include "actors/gradient/sensor_frames.hpp"

#include <thread>

#include "actors/base/callbacks.hpp"
#include "core/fields/planes.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

/// Calls the functions of a sensor that its simulation is not using at the moment.
class BorrowedSensor {
 public:
  BorrowedSensor(const Sensor& sensor, const FieldInfo& field, Precision precision)
      : sensor_(sensor),
        field_(field),
        precision_(precision),
        encoding_(resolved(sensor.encoding, field.type, precision)),
        bytes_(encoded_bytes(field.type, encoding_)) {}

  void read_run(std::int64_t first_time, std::int64_t steps, const std::stop_token& stop,
                Frames& frames) {
    FieldType type = field_.type;
    if (type.element == Element::color) type.element = Element::real;
    for (std::int64_t step = 1; step <= steps; ++step) {
      throw_if_stopped(stop);
      const Reading reading = read(first_time + step);
      if (reading == Reading::ended) {
        reject(
            "the sensor '{}' ends after the frame for time {}, but the gradient needs those up "
            "to {}",
            field_.name, first_time + step - 1, first_time + steps);
      }
      frames[step] = reading == Reading::data ? join_planes(split_planes(frame(), precision_), type)
                                              : frames.at(step - 1);
    }
  }

  /// Goes back to where the sensor had given so many frames, in the calls before `time`.
  void rewind(std::int64_t position, std::int64_t time) {
    call("in its reset hook", [&] {
      if (sensor_.reset) sensor_.reset();
      if (sensor_.seek) sensor_.seek(position);
    });
    if (!sensor_.reset || sensor_.seek) return;
    for (std::int64_t earlier = 0; earlier < time && position > 0; ++earlier) {
      const Reading reading = read(earlier);
      if (reading == Reading::ended) break;
      if (reading == Reading::data) --position;
    }
  }

 private:
  View frame() { return {field_.type, encoding_, bytes_.data()}; }

  Reading read(std::int64_t time) {
    Reading reading{};
    call(fmt::format("at time {}", time), [&] { reading = sensor_.read(frame(), time); });
    return reading;
  }

  void call(std::string_view when, const std::function<void()>& function) const {
    const CallbackScope scope;
    try {
      function();
    } catch (const std::exception& error) {
      throw Error(fmt::format("the sensor '{}' failed {}: {}", field_.name, when, error.what()));
    }
  }

  const Sensor& sensor_;
  const FieldInfo& field_;
  Precision precision_;
  Encoding encoding_;
  std::vector<std::byte> bytes_;
};

}  // namespace

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Stopped("the gradient was stopped");
}

void wait_until(const std::function<bool()>& holds, const std::stop_token& stop) {
  for (throw_if_stopped(stop); !holds(); throw_if_stopped(stop))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void check_room_for_frames(const Circuit& circuit, std::int64_t steps) {
  constexpr std::size_t overhead_bytes = 256;
  const detail::CircuitData& data = *detail::Access::data(circuit);
  double bytes = 0;
  for (const detail::ConnectedSensor& sensor : data.host.sensors) {
    const FieldType& type = data.declarations[sensor.declaration].info.type;
    bytes += static_cast<double>(encoded_bytes(type, Encoding::f64) + overhead_bytes) *
             static_cast<double>(steps + 1);
  }
  if (bytes > static_cast<double>(physical_bytes()) / 2) {
    reject("a gradient keeps all frames of its sensors, which would take {} of the host's memory",
           format_bytes(bytes));
  }
}

void read_sensor_frames(const SupervisorLink& link, const std::stop_token& stop,
                        Pullback::Run& run) {
  if (run.steps == 0 || run.series.empty()) return;
  StatusReport report;
  // A call that began before the simulation was stopped may not have returned yet.
  const auto are_idle = [&] {
    report = link.report().get();
    return std::ranges::none_of(report.sensors, &SensorProgress::is_busy);
  };
  wait_until(are_idle, stop);
  const detail::CircuitData& data = *detail::Access::data(link.circuit());
  for (std::size_t k = 0; k < data.host.sensors.size(); ++k) {
    const auto& [declaration, source] = data.host.sensors[k];
    const FieldInfo& field = data.declarations[declaration].info;
    const SensorProgress& progress = report.sensors[k];
    BorrowedSensor sensor(source, field, report.status.precision);
    std::exception_ptr failure;
    try {
      if (progress.next_time != run.first_time + 1)
        sensor.rewind(progress.frames_used, run.first_time + 1);
      sensor.read_run(run.first_time, run.steps, stop, run.series.at(field.name));
    } catch (...) {
      failure = std::current_exception();
    }
    sensor.rewind(progress.frames_read, progress.next_time);
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace pinion::actors
