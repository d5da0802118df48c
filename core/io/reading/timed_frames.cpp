#include "core/io/reading/timed_frames.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/io/base/time_units.hpp"
#include "core/io/reading/opening.hpp"
#include "core/io/reading/variable_frames.hpp"
#include "core/io/variables/coordinate_search.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

bool is_word_for_steps(const std::string& word) {
  constexpr std::array words{"frame",      "frames",    "index",     "iteration",
                             "iterations", "record",    "step",      "steps",
                             "timestep",   "timesteps", "time_step", "time_steps"};
  return std::ranges::count(words, lowercase(word)) > 0;
}

/// Rates a coordinate of the first axis as the frames' time. It is 0 if it cannot be that.
int rating_of(const Coordinate& coordinate, const Variable& variable,
              const Metadata::Clock& clock) {
  const std::optional<TimeUnits> units = parse_time_units(coordinate.units);
  const std::optional<TimeUnits> clock_units = parse_time_units(clock.units);
  const std::string name = lowercase(coordinate.name);
  // A forecast has both the hours since its start and the date for which each frame is valid.
  if (units && units->reference && clock_units && clock_units->reference) return 3;
  if (units || (!clock.units.empty() && coordinate.units == clock.units)) return 2;
  if (is_word_for_steps(coordinate.units) || is_word_for_steps(name)) return 0;
  if (coordinate.is_marked_as_time || coordinate.name == clock.name || name == "time" ||
      name == "t")
    return 2;
  return coordinate.name == variable.axis_name(0) ? 1 : 0;
}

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
  constexpr std::array with_times{Source::hdf5, Source::netcdf, Source::zarr, Source::table};
  if (std::ranges::count(with_times, source.kind) == 0) return std::nullopt;
  const std::shared_ptr<const Variable> variable = open_variable(source, {&type, true, clock.name});
  if (!is_stack_for(*variable, type)) return std::nullopt;

  const std::vector<Coordinate> coordinates = coordinates_of(*variable, 0);
  const auto rating = [&](const Coordinate& one) { return rating_of(one, *variable, clock); };
  const auto time = std::ranges::max_element(coordinates, {}, rating);
  if (time == coordinates.end() || rating(*time) == 0) return std::nullopt;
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
