#include "core/io/variables/time_coordinate.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/time_units.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

bool is_word_for_steps(const std::string& word) {
  constexpr std::array words{"frame",      "frames",    "index",     "iteration",
                             "iterations", "record",    "step",      "steps",
                             "timestep",   "timesteps", "time_step", "time_steps"};
  return std::ranges::count(words, lowercase(word)) > 0;
}

/// Rates a coordinate as the time. It is 0 if nothing shows that it is that.
int rating_as_time(const Coordinate& coordinate, const Metadata::Clock& clock) {
  const std::string name = lowercase(coordinate.name);
  // A forecast has its start, the hours since then, and the date for which each frame is valid.
  if (has_date(coordinate.units) && has_date(clock.units))
    return name == "valid_time" ? 5 : coordinate.is_marked_as_time ? 4 : 3;
  if (parse_time_units(coordinate.units) ||
      (!clock.units.empty() && coordinate.units == clock.units))
    return 2;
  if (is_word_for_steps(coordinate.units) || is_word_for_steps(name)) return 0;
  const bool is_named_so = name == "t" || units_in_name_of_time(coordinate.name) ||
                           (!name.empty() && coordinate.name == clock.name);
  return coordinate.is_marked_as_time || is_named_so ? 1 : 0;
}

}  // namespace

std::optional<Coordinate> time_among(std::vector<Coordinate> coordinates,
                                     const Metadata::Clock& clock) {
  const auto rating = [&](const Coordinate& one) { return rating_as_time(one, clock); };
  const auto time = std::ranges::max_element(coordinates, {}, rating);
  if (time == coordinates.end() || rating(*time) == 0) return std::nullopt;
  if (time->units.empty() || time->units == "1")
    time->units = units_in_name_of_time(time->name).value_or("");
  return std::move(*time);
}

}  // namespace pinion::io
