// Dates as ISO 8601 and UDUNITS write them, and the calendars of the CF conventions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pinion::io {

struct Date {
  /// The last thing that the date's text gave.
  enum Precision : std::uint8_t { to_month, to_day, to_time };

  std::int64_t year = 1;
  std::int64_t month = 1;
  std::int64_t day = 1;
  /// The seconds after midnight in UTC. A time zone can take them into another day.
  long double seconds = 0;
  Precision precision = to_day;
};

/// Parses a date such as "2020-01-02T06:00Z", "1-1-1 0:0:0.0", "1992-10-8 15:15:42.5 -6:00" or
/// "02-Jan-2020 6:00 PM".
std::optional<Date> parse_date(std::string_view text);

/// Whether a text is a date that starts with a year of four digits, or has its month's name, so
/// that the order of its parts is clear.
bool is_clear_date(std::string_view text);

/// Returns the seconds in a text such as "36:00", "06:30:15.5" or pandas' "2 days 06:00:00".
std::optional<double> parse_duration(std::string_view text);

class Calendar {
 public:
  /// Takes a value of CF's attribute `calendar`, which may be empty. Throws for an unknown one.
  explicit Calendar(std::string_view name);
  /// Returns one name for all the spellings of a calendar. An unknown one is returned as it is.
  static std::string usual_name(std::string_view name);

  /// Throws if the calendar lacks one of the dates.
  long double seconds_between(const Date& from, const Date& to) const;
  /// Formats the time that is `seconds` after a date, as in "2020-01-01 06:00:00".
  std::string text_of(const Date& date, long double seconds) const;
  /// Returns the number of days in a year, if all years are equally long.
  std::optional<int> days_in_every_year() const;

 private:
  enum Kind : std::uint8_t { mixed, gregorian, julian, days_360, days_365, days_366 };
  using Name = std::pair<std::string_view, Kind>;
  /// The first name of each kind is its usual one.
  static const std::array<Name, 12> names;

  /// Counts the days from a fixed one. The month may be 13, for January of the next year.
  std::int64_t day_number(std::int64_t year, std::int64_t month, std::int64_t day) const;
  std::int64_t checked_day_number(const Date& date) const;

  std::string name_;
  Kind kind_;
};

}  // namespace pinion::io
