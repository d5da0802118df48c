// Units of time as UDUNITS and xarray write them, such as "min" or "days since 2020-01-01".
#pragma once

#include <vector>

#include "core/io/base/calendar.hpp"

namespace pinion::io {

struct TimeUnits {
  /// The unit's length. A year is the 365.2422 days of UDUNITS, and a month is a twelfth of it.
  long double seconds = 1;
  /// Whether the unit is made of months, whose length in a calendar varies.
  bool counts_months = false;
  /// The date from which times count.
  std::optional<Date> reference{};

  /// Returns the unit's length among the dates of a calendar. Throws if that varies.
  long double seconds_in(const Calendar& calendar) const;
};

/// Returns nothing if the text is no unit of time. Throws if it is one, but its date is no date.
std::optional<TimeUnits> parse_time_units(std::string_view text);

/// If a name clearly is that of a time, as "TimeHours", "elapsed time", "t_h" and "days" are,
/// returns the units in it, which may be empty.
std::optional<std::string> units_in_name_of_time(std::string_view name);

/// Whether units are `UNIT since DATE`.
bool has_date(std::string_view units);

/// Converts a file's rising times to a clock's units. Throws if that has no clear meaning.
std::vector<double> in_clock_units(std::vector<double> times, const std::string& units,
                                   const std::string& calendar, const std::string& clock_units);

}  // namespace pinion::io
