#include "core/io/base/time_units.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

constexpr long double day_seconds = 86400;
constexpr long double year_seconds = 365.242198781L * day_seconds;

struct TimeUnit {
  /// The spellings, each between spaces. Those of two letters or more may also end in an s.
  std::string_view names;
  long double seconds;
  bool counts_months = false;
};

std::optional<TimeUnits> find_time_unit(std::string_view name) {
  constexpr std::array units{TimeUnit{" fs femtosecond ", 1e-15L},
                             TimeUnit{" ps picosecond ", 1e-12L},
                             TimeUnit{" ns nsec nanosec nanosecond ", 1e-9L},
                             TimeUnit{" us \u00B5s \u03BCs usec microsec microsecond ", 1e-6L},
                             TimeUnit{" ms msec millisec millisecond ", 1e-3L},
                             TimeUnit{" s sec second ", 1},
                             TimeUnit{" min minute ", 60},
                             TimeUnit{" h hr hour ", 3600},
                             TimeUnit{" d day ", day_seconds},
                             TimeUnit{" week ", 7 * day_seconds},
                             TimeUnit{" common_year ", 365 * day_seconds},
                             TimeUnit{" julian_year ", 365.25L * day_seconds},
                             TimeUnit{" month ", year_seconds / 12, true},
                             TimeUnit{" a yr year ", year_seconds, true},
                             TimeUnit{" ka kyr ", 1e3L * year_seconds, true},
                             TimeUnit{" Ma Myr ", 1e6L * year_seconds, true},
                             TimeUnit{" Ga Gyr ", 1e9L * year_seconds, true}};
  // Case tells a prefix such as mega from milli, and the ampere from the year.
  const bool case_matters = name.size() == 2 || name == "A";
  const std::string lower = case_matters ? std::string(name) : lowercase(name);
  const bool is_plural = lower.size() > 2 && lower.ends_with('s');
  for (const std::string& spelling :
       {std::string(name), lower, lower.substr(0, lower.size() - (is_plural ? 1 : 0))}) {
    for (const TimeUnit& unit : units) {
      if (unit.names.find(' ' + spelling + ' ') != std::string_view::npos)
        return TimeUnits{unit.seconds, unit.counts_months};
    }
  }
  return std::nullopt;
}

/// "1" is how the CF conventions say that numbers have no units.
bool lacks_units(std::string_view units) { return trimmed(units).empty() || units == "1"; }

std::string_view first_word_of(std::string_view text) {
  text = trimmed(text);
  return text.substr(0, text.find_first_of(" @"));
}

/// Converts a time to seconds, and to whole ones if only its rounding in the file keeps it from
/// that. An hour is no exact number of days, and a frame that is a hair late would miss its step.
long double seconds_of(double time, long double unit) {
  const long double seconds = time * unit;
  const bool may_be_f32 = unit > 1 && std::abs(time) < 0x1p24 && time == static_cast<float>(time);
  const long double error = std::abs(seconds) * (may_be_f32 ? 0x1p-24L : 0x1p-52L);
  return std::abs(seconds - std::round(seconds)) <= error ? std::round(seconds) : seconds;
}

/// Splits a name at its punctuation and at the capitals within it. The words are in lower case.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char last = ' ';
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c > 127; };
  for (const unsigned char c : name) {
    if (is_in_word(c)) {
      if (!is_in_word(last) || (std::islower(last) != 0 && std::isupper(c) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(c));
    }
    last = c;
  }
  return words;
}

}  // namespace

long double TimeUnits::seconds_in(const Calendar& calendar) const {
  if (!counts_months) return seconds;
  const std::optional<int> days = calendar.days_in_every_year();
  if (!days || (seconds < year_seconds && days != 360))
    reject("months and years since a date have no fixed length in this calendar; use days");
  return seconds / year_seconds * *days * day_seconds;
}

std::optional<TimeUnits> parse_time_units(std::string_view text) {
  const std::string_view name = first_word_of(text);
  std::optional<TimeUnits> units = find_time_unit(name);
  const std::string rest = lowercase(trimmed(trimmed(text).substr(name.size())));
  if (!units || rest.empty()) return units;
  for (const std::string_view word : {"since ", "after ", "from ", "ref ", "@"}) {
    if (!rest.starts_with(word)) continue;
    const std::string_view date = trimmed(std::string_view(rest).substr(word.size()));
    units->reference = parse_date(date);
    // Words, as in "seconds since start", name no date, and leave a plain duration.
    if (!units->reference && date.find_first_of("0123456789") != std::string_view::npos)
      reject("the date in the units '{}' is not like 2020-01-31 06:00:00", text);
    return units;
  }
  return std::nullopt;
}

std::optional<std::string> units_in_name_of_time(std::string_view name) {
  std::vector<std::string> words = words_of_name(name);
  const auto take = [&](std::initializer_list<std::string_view> choices) {
    const bool is_there = !words.empty() && std::ranges::count(choices, words[0]) > 0;
    if (is_there) words.erase(words.begin());
    return is_there;
  };
  // "T_s" is a surface's temperature.
  const bool is_letter = name.starts_with('t') && take({"t"});
  bool is_time = is_letter || take({"elapsed"});
  take({"model", "ocean", "rel", "relative", "run", "sim", "simulation", "valid"});
  is_time = take({"time", "times", "timestamp", "simtime"}) || is_time;
  if (is_time) take({"elapsed", "stamp"});
  if (words.empty()) return is_time ? std::optional(std::string()) : std::nullopt;
  if (is_time) take({"in"});
  if (words.size() != 1 || !find_time_unit(words[0])) return std::nullopt;
  const std::string& unit = words[0];
  // "min", "s" and "t_min" are as likely to be other things.
  const bool is_doubtful = is_letter ? unit == "min" || unit == "a" || unit == "d"
                                     : !is_time && (unit.size() < 3 || unit == "min");
  return is_doubtful ? std::nullopt : std::optional(unit);
}

bool has_date(std::string_view units) {
  const std::optional<TimeUnits> parsed = parse_time_units(units);
  return parsed && parsed->reference;
}

std::vector<double> in_clock_units(std::vector<double> times, const std::string& units,
                                   const std::string& calendar, const std::string& clock_units) {
  if (lacks_units(units) || units == clock_units) return times;
  const std::optional<TimeUnits> from = parse_time_units(units);
  const bool is_dated = from && from->reference;
  const auto starting_units = [&](std::string_view unit) {
    const Calendar dates(calendar);
    const long double start = times[0] == 0 ? 0 : times[0] * from->seconds_in(dates);
    return fmt::format("\"{} since {}\"", unit, dates.text_of(*from->reference, start));
  };
  if (lacks_units(clock_units)) {
    if (!is_dated) return times;
    reject(
        "its times are dates, but the clock has no units; give it some, such as {}, which starts "
        "at the first frame",
        starting_units("seconds"));
  }
  const std::optional<TimeUnits> to = parse_time_units(clock_units);
  if (!from || !to) {
    reject("its times have the units '{}', which cannot be converted to the clock's '{}'", units,
           clock_units);
  }
  if (is_dated && !to->reference && times[0] > 0) {
    const std::string_view unit = first_word_of(clock_units);
    reject(
        "its times are in '{}' and start after that date, but the clock's units '{}' name no date; "
        "to start at the first frame, give the clock the units {}",
        units, clock_units, starting_units(unit == "s" ? "seconds" : unit));
  }
  long double unit = from->seconds;
  long double clock_unit = to->seconds;
  long double offset = 0;
  if (is_dated) {
    const Calendar dates(calendar);
    if (to->reference) offset = dates.seconds_between(*to->reference, *from->reference);
    if (offset != 0 || from->counts_months != to->counts_months) {
      unit = from->seconds_in(dates);
      clock_unit = to->seconds_in(dates);
    }
  }
  if (unit == clock_unit && offset == 0) return times;
  for (double& time : times)
    time = static_cast<double>((seconds_of(time, unit) + offset) / clock_unit);
  return times;
}

}  // namespace pinion::io
