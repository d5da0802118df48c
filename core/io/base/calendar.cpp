#include "core/io/base/calendar.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

constexpr std::int64_t seconds_in_a_day = 86400;

class DateParser {
 public:
  explicit DateParser(std::string_view text) : text_(lowercase(trimmed(text))), rest_(text_) {}

  std::optional<Date> parse() {
    if (!take_named_day() && !take_day()) return std::nullopt;
    if (date_.precision == Date::to_day) {
      if (!accept("t") && !accept("_")) skip_spaces();
      if (digits() > 0 && !take_time()) return std::nullopt;
      take_zone();
    }
    const bool is_valid = date_.month >= 1 && date_.month <= 12 && date_.day >= 1 && date_.day < 32;
    return rest_.empty() && is_valid ? std::optional(date_) : std::nullopt;
  }

  std::optional<double> parse_duration() {
    std::int64_t days = 0;
    std::int64_t hours = number(7);
    if (hours >= 0 && (accept(" days") || accept(" day"))) {
      accept(",");
      skip_spaces();
      days = hours;
      hours = rest_.empty() ? 0 : number(2);
    } else if (rest_.empty()) {
      return std::nullopt;
    }
    const bool has_minutes = rest_.starts_with(':');
    if (hours < 0 || (has_minutes && !take_minutes(0)) || !rest_.empty()) return std::nullopt;
    return static_cast<double>(date_.seconds + seconds_in_a_day * days + 3600 * hours);
  }

  /// Takes a day such as "02-Jan-2020" or "2 January 2020", or else takes nothing.
  bool take_named_day() {
    constexpr std::array<std::string_view, 12> months{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    const auto accept_mark = [&] { return accept("-") || accept(" ") || accept("/"); };
    const std::int64_t day = number(2);
    accept_mark();
    for (std::int64_t month = 1; month <= 12 && day > 0; ++month) {
      if (!accept(months[month - 1]) && !accept(months[month - 1].substr(0, 3))) continue;
      accept_mark();
      if (digits() != 4) break;
      date_ = {number(4), month, day};
      return true;
    }
    rest_ = text_;
    return false;
  }

 private:
  std::size_t digits() const {
    return std::min(rest_.find_first_not_of("0123456789"), rest_.size());
  }

  bool accept(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void skip_spaces() { rest_ = trimmed(rest_); }

  /// Takes up to `most` digits. It returns -1 if there are none.
  std::int64_t number(std::size_t most) {
    const std::size_t count = std::min(digits(), most);
    const std::int64_t value = count > 0 ? std::stoll(std::string(rest_.substr(0, count))) : -1;
    rest_.remove_prefix(count);
    return value;
  }

  bool take_day() {
    const int sign = accept("-") ? -1 : 1;
    const bool is_packed = digits() == 8;
    if (digits() == 0) return false;
    const bool is_short = digits() < 4;
    const bool has_two_digits = digits() == 2;
    date_.year = sign * number(is_packed ? 4 : 7);
    const std::string_view mark = is_packed ? "" : rest_.starts_with('/') ? "/" : "-";
    // In "29/02/20" and "29-02-20", the first number is more likely a day than a year.
    if ((is_short && mark == "/") || (has_two_digits && date_.year > 1)) return false;
    date_.precision = Date::to_month;
    if (!accept(mark)) return true;
    date_.month = number(2);
    if (!accept(mark)) return true;
    date_.day = number(2);
    date_.precision = Date::to_day;
    return digits() == 0;
  }

  bool take_time() {
    const std::int64_t hour = number(2);
    if (hour > 24 || !take_minutes(hour)) return false;
    skip_spaces();
    const bool is_pm = accept("pm");
    if (!is_pm && !accept("am")) return true;
    date_.seconds += static_cast<long double>(3600 * (hour % 12 + (is_pm ? 12 : 0) - hour));
    return hour <= 12;
  }

  /// Takes the minutes and seconds that follow an hour.
  bool take_minutes(std::int64_t hour) {
    const auto next = [&] { return accept(":") || digits() > 0 ? number(2) : 0; };
    const std::int64_t minute = next();
    const bool has_seconds = rest_.starts_with(':') || digits() > 0;
    const std::int64_t second = next();
    date_.seconds = static_cast<long double>(3600 * hour + 60 * minute + second);
    if (has_seconds && (accept(".") || accept(","))) {
      for (long double scale = 10; digits() > 0; scale *= 10)
        date_.seconds += static_cast<long double>(number(1)) / scale;
    }
    date_.precision = Date::to_time;
    return minute >= 0 && minute < 60 && second >= 0 && second <= 60;
  }

  void take_zone() {
    skip_spaces();
    if (accept("z") || accept("utc") || accept("gmt")) skip_spaces();
    const std::string_view zone = rest_;
    const int sign = accept("-") ? -1 : 1;
    if (sign > 0) accept("+");
    const std::int64_t hours = number(digits() == 3 ? 1 : 2);
    const std::int64_t minutes = accept(":") || digits() > 0 ? number(2) : 0;
    if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) {
      rest_ = zone;
    } else {
      date_.seconds -= static_cast<long double>(sign * (3600 * hours + 60 * minutes));
    }
  }

  std::string text_;
  std::string_view rest_;
  Date date_;
};

}  // namespace

std::optional<Date> parse_date(std::string_view text) { return DateParser(text).parse(); }

bool is_clear_date(std::string_view text) {
  const std::size_t digits = text.find_first_not_of("0123456789");
  const bool has_clear_year =
      (digits == 4 && (text[4] == '-' || text[4] == '/')) || (digits == 8 && text[8] == 'T');
  const bool may_name_month = digits == 1 || digits == 2;
  return (has_clear_year || (may_name_month && DateParser(text).take_named_day())) &&
         parse_date(text);
}

std::optional<double> parse_duration(std::string_view text) {
  return DateParser(text).parse_duration();
}

const std::array<Calendar::Name, 12> Calendar::names{{{"standard", mixed},
                                                      {"gregorian", mixed},
                                                      {"proleptic_gregorian", gregorian},
                                                      {"utc", gregorian},
                                                      {"tai", gregorian},
                                                      {"julian", julian},
                                                      {"360_day", days_360},
                                                      {"noleap", days_365},
                                                      {"365_day", days_365},
                                                      {"no_leap", days_365},
                                                      {"all_leap", days_366},
                                                      {"366_day", days_366}}};

Calendar::Calendar(std::string_view name)
    : name_(name.empty() ? "standard" : lowercase(trimmed(name))) {
  const auto* found = std::ranges::find(names, name_, &Name::first);
  if (found == names.end()) reject("the calendar '{}' is not one of the CF conventions", name);
  kind_ = found->second;
}

std::string Calendar::usual_name(std::string_view name) {
  if (name.empty()) return "standard";
  const auto* found = std::ranges::find(names, lowercase(trimmed(name)), &Name::first);
  return std::string(
      found == names.end() ? name : std::ranges::find(names, found->second, &Name::second)->first);
}

std::optional<int> Calendar::days_in_every_year() const {
  if (kind_ < days_360) return std::nullopt;
  return kind_ == days_360 ? 360 : kind_ == days_365 ? 365 : 366;
}

std::int64_t Calendar::day_number(std::int64_t year, std::int64_t month, std::int64_t day) const {
  if (kind_ == days_360) return 360 * year + 30 * (month - 1) + day;
  // Years that start in March have the leap day at their end.
  const std::int64_t years = month < 3 ? year - 1 : year;
  const std::int64_t days = 365 * years + (153 * ((month + 9) % 12) + 2) / 5 + day;
  if (kind_ == days_365) return days;
  if (kind_ == days_366) return days + years;
  const bool is_julian = kind_ == julian || (kind_ == mixed && std::tuple(year, month, day) <
                                                                   std::tuple(1582, 10, 15));
  // With the two days, 4 October 1582 of the Julian calendar is followed by the Gregorian 15th.
  if (is_julian) return days + floor_div(years, 4) - 2;
  return days + floor_div(years, 4) - floor_div(years, 100) + floor_div(years, 400);
}

std::int64_t Calendar::checked_day_number(const Date& date) const {
  const std::int64_t number = day_number(date.year, date.month, date.day);
  if (number >= day_number(date.year, date.month + 1, 1)) {
    reject("the calendar '{}' has no date {:04}-{:02}-{:02}", name_, date.year, date.month,
           date.day);
  }
  return number;
}

long double Calendar::seconds_between(const Date& from, const Date& to) const {
  const std::int64_t days = checked_day_number(to) - checked_day_number(from);
  return static_cast<long double>(days * seconds_in_a_day) + (to.seconds - from.seconds);
}

std::string Calendar::text_of(const Date& date, long double seconds) const {
  constexpr std::int64_t million = 1'000'000;
  seconds += date.seconds;
  if (!(std::abs(seconds) < 1e12L)) reject("its times are over 30,000 years from their date");
  const std::int64_t microseconds = std::llround(seconds * million);
  const std::int64_t wanted =
      checked_day_number(date) + floor_div(microseconds, seconds_in_a_day * million);
  std::int64_t year = date.year;
  while (day_number(year, 1, 1) > wanted) --year;
  while (day_number(year + 1, 1, 1) <= wanted) ++year;
  std::int64_t month = 12;
  while (day_number(year, month, 1) > wanted) --month;
  std::int64_t day = 1;
  while (day_number(year, month, day) < wanted) ++day;
  const std::int64_t second = floor_mod(microseconds, seconds_in_a_day * million) / million;
  const std::int64_t fraction = floor_mod(microseconds, million);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}{}", year, month, day, second / 3600,
                     second / 60 % 60, second % 60,
                     fraction > 0 ? fmt::format(".{:06}", fraction) : "");
}

}  // namespace pinion::io
