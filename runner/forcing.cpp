#include "runner/forcing.hpp"

#include <algorithm>
#include <cmath>
#include <pinion/operators.hpp>

#include "core/circuit/circuit_data.hpp"
#include "core/fields/encoding.hpp"
#include "core/io/reading/source.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "core/transforms/forcing.hpp"
#include "runner/options.hpp"

namespace pinion::runner {
namespace {

std::int64_t window_length(std::int64_t frames, const FieldType& type, bool streams) {
  constexpr std::int64_t window_numbers = 1 << 22;
  // An f32 position is exact up to 2^24.
  constexpr std::int64_t max_frames = 1 << 24;
  constexpr std::int64_t max_numbers = 1 << 27;
  const std::int64_t numbers = element_count(type.array_shape());
  if (streams) return std::min(frames, std::max<std::int64_t>(window_numbers / numbers, 2));
  if (frames > std::min(max_frames, max_numbers / numbers)) {
    reject(
        "only a plain run streams its frames, and {} frames of {} numbers are too many to keep on "
        "the device; pick some, as in FILE:NAME[:{}]",
        frames, numbers, std::min(max_frames, max_numbers / numbers));
  }
  return frames;
}

}  // namespace

Forcing::Forcing(std::string label, const RunOptions::Source& source, io::TimedFrames file,
                 const Clock& clock, Circuit& circuit)
    : label_(std::move(label)),
      sensor_{source.sensor, FieldRole::sensor, circuit.find(source.sensor).type()},
      is_held_(source.is_held),
      file_(std::move(file)),
      clock_(clock),
      // An actuator would get a value from the old window at the step that leaves it.
      length_(
          window_length(std::ssize(file_.times), sensor_.type,
                        source.streams && detail::Access::data(circuit)->host.actuators.empty())) {
  const FieldType type = detail::with_members(sensor_.type, length_);
  const std::optional<double> interval = even_interval(file_.times);
  auto reader =
      std::make_unique<WindowReader>(type, std::ssize(file_.times), std::move(file_.frame));
  if (length_ == std::ssize(file_.times)) {
    const FrameWindow& whole = reader->window_from(0, Precision::f64);
    if (!whole.error.empty()) reject("{}", whole.error);
    const Field frames = circuit.field(*whole.frames, static_cast<int>(type.tensor.size()));
    replace_sensor(circuit, sensor(), {frames, circuit.field(window_times()), is_held_, interval});
    return;
  }
  reader_ = std::move(reader);
  const auto declare = [&](std::string_view part, const Field& initial) {
    const std::string name = fmt::format("({} of {})", part, sensor());
    window_fields_.push_back({name, FieldRole::sensor, initial.type()});
    if (auto& ensemble = detail::Access::data(circuit)->ensemble) ensemble->shared.insert(name);
    return circuit.sensor(name, initial);
  };
  const Operand zero = type.element == Element::complex ? Operand(std::complex<double>()) : 0.0;
  replace_sensor(circuit, sensor(),
                 {declare("frames", circuit.full(type.shape, zero, type.tensor)),
                  declare("times", circuit.zeros({length_})), is_held_, interval});
}

void Forcing::check_start(double time) const {
  if (!clock_.has_reached(time, file_.times.front())) {
    reject("{}: its first frame is at the time {:g}, but the clock '{}' starts at {:g}", label_,
           file_.times.front(), clock_.name(), time);
  }
  const auto next = std::ranges::upper_bound(file_.times, time);
  if (next != file_.times.begin() && next != file_.times.end() &&
      clock_.is_too_coarse(time, *next - next[-1]))
    reject("{}: its frames are {:g} apart, and {}", label_, *next - next[-1],
           clock_.describe_coarseness(time));
}

double Forcing::end() const {
  const std::vector<double>& times = file_.times;
  // The last frame is held for as long as the one before it.
  return is_held_ && times.size() > 1 && !is_broken() ? 2 * times.back() - times.end()[-2]
                                                      : times.back();
}

std::string Forcing::describe_end(std::string_view verb) const {
  return fmt::format("{} {} at the time {:g}{}{}", label_, verb, end(), is_broken() ? ": " : "",
                     read_error_);
}

double Forcing::window_end() const {
  return first_ + length_ < std::ssize(file_.times) ? file_.times[first_ + length_ - 1] : INFINITY;
}

Array Forcing::window_times() const {
  std::vector<double> times;
  for (std::int64_t k = first_; k < first_ + length_; ++k) {
    const double time = file_.times[std::min(k, std::ssize(file_.times) - 1)];
    times.push_back(is_held_ ? time - clock_.tolerance(time) : time);
  }
  return {{length_}, std::move(times)};
}

void Forcing::load(const Simulation& simulation, double time) {
  if (!has_windows()) return;
  const auto later = std::ranges::partition_point(
      file_.times, [&](double frame_time) { return clock_.has_reached(time, frame_time); });
  first_ = std::max<std::int64_t>(later - file_.times.begin() - 1, 0);
  const FrameWindow window = with_context(
      label_, [&] { return reader_->window_from(first_, simulation.status().precision); });
  // A damaged frame counts as the end of the file, so that the run's outputs are still written.
  if (!window.error.empty()) {
    read_error_ = window.error;
    file_.times.resize(first_ + window.count);
  }
  Request request;
  request.copies.emplace(window_fields_[0].name,
                         StoredArray(view_of(*window.frames, reader_->type()), window.frames));
  request.writes[window_fields_[1].name] = window_times();
  simulation.submit(std::move(request)).get();
}

void Forcing::fit_to_circuit(Checkpoint& checkpoint) const {
  std::erase_if(checkpoint.fields, [&](const auto& entry) { return entry.info.name == sensor(); });
  for (const FieldInfo& field : window_fields_) {
    checkpoint.fields.push_back(
        {field, Array::zeros(field.type.array_shape(), checkpoint.precision, field.type.element)});
  }
}

void Forcing::fit_to_model(Checkpoint& checkpoint, const Simulation& simulation) const {
  std::erase_if(checkpoint.fields, [&](const Checkpoint::Entry& entry) {
    return std::ranges::count(window_fields_, entry.info.name, &FieldInfo::name) > 0;
  });
  checkpoint.fields.push_back({sensor_, simulation.read(sensor()), checkpoint.time + 1});
}

std::vector<Forcing> open_forcings(const RunOptions& options, const Clock* clock, Circuit& circuit,
                                   const Log& log) {
  const detail::CircuitData& data = *detail::Access::data(circuit);
  std::vector<Forcing> forcings;
  for (const RunOptions::Source& source : options.sources) {
    const std::string label = source_label(options, source);
    with_context(label, [&] {
      std::optional<io::TimedFrames> file;
      if (clock != nullptr && !is_pipe(source.path)) {
        file = io::open_timed_frames(source.path, sensor_type(source.sensor, circuit),
                                     *data.metadata.clock);
        if (!file && !source.is_held && io::Source(source.path).may_have_times())
          log.warn(label +
                   " has no times that Pinion recognises, so it gives one frame for each step");
      }
      if (!file && source.is_held)
        reject("frames can be held only if the model has a clock, and the file a time coordinate");
      if (!file) return;
      const std::size_t declaration = data.declaration_named.at(source.sensor);
      if (std::ranges::count(options.sources, source.sensor, &RunOptions::Source::sensor) > 1 ||
          std::ranges::count(data.host.sensors, declaration,
                             &detail::ConnectedSensor::declaration) > 0)
        reject("the sensor '{}' has another source too", source.sensor);
      if (const std::string others = calendar_of(forcings);
          !others.empty() && !file->calendar.empty() && file->calendar != others)
        reject(
            "its calendar is '{}', but that of an earlier source is '{}'; convert one, as with "
            "xarray's convert_calendar",
            file->calendar, others);
      forcings.emplace_back(label, source, std::move(*file), *clock, circuit);
    });
  }
  return forcings;
}

std::string calendar_of(const std::vector<Forcing>& forcings) {
  const auto dated = std::ranges::find_if_not(forcings, &std::string::empty, &Forcing::calendar);
  return dated != forcings.end() ? dated->calendar() : "";
}

}  // namespace pinion::runner
