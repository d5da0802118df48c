#include "core/io/reading/timed_frames.hpp"

#include <algorithm>
#include <cmath>

#include "core/io/base/time_units.hpp"
#include "core/io/reading/opening.hpp"
#include "core/io/reading/variable_frames.hpp"
#include "core/io/variables/coordinate_search.hpp"
#include "core/io/variables/time_coordinate.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

void check_that_times_rise(const std::vector<double>& times, const Coordinate& coordinate) {
  const std::string name = coordinate.name.empty() ? "time" : coordinate.name;
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (!std::isfinite(times[k]))
      reject("its {} is missing or infinite at frame {}, counted from 0", name, k);
    if (k == 0 || times[k] > times[k - 1]) continue;
    reject("its {} must rise, but frame {}, counted from 0, has {} after {}{}", name, k,
           text_of(coordinate, coordinate.values[k]), text_of(coordinate, coordinate.values[k - 1]),
           std::ranges::is_sorted(times, std::greater()) && times.back() < times[0]
               ? "; [::-1] after the part's name reverses the frames"
               : "");
  }
}

std::string calendar_of(const Coordinate& time, const Metadata::Clock& clock) {
  const std::optional<TimeUnits> units = parse_time_units(time.units);
  const std::optional<TimeUnits> clock_units = parse_time_units(clock.units);
  if (!units || !units->reference || !clock_units || !clock_units->reference) return {};
  const std::string name = Calendar::usual_name(time.calendar);
  // These two calendars differ only before the Gregorian reform.
  return name == "proleptic_gregorian" && clock_units->reference->year > 1582 ? "standard" : name;
}

}  // namespace

std::optional<TimedFrames> open_timed_frames(const std::string& name, const FieldType& type,
                                             const Metadata::Clock& clock) {
  if (name == "-") return std::nullopt;
  const Source source(name);
  if (!source.may_have_times()) return std::nullopt;
  const std::shared_ptr<const Variable> variable = open_variable(source, {&type, true, clock.name});
  if (!is_stack_for(*variable, type)) return std::nullopt;

  const std::optional<Coordinate> time = time_among(coordinates_of(*variable, 0), clock);
  if (!time) return std::nullopt;
  check_that_times_rise(time->values, *time);
  TimedFrames frames{in_clock_units(time->values, time->units, time->calendar, clock.units),
                     frames_in(variable, type).get, calendar_of(*time, clock)};
  // Rounding in the clock's units can make two times equal.
  check_that_times_rise(frames.times, *time);
  // This refuses at once a source that does not fit its sensor.
  frames.frame(0);
  return frames;
}

}  // namespace pinion::io
