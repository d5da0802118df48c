#include "core/io/variables/coordinate_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/io/base/time_units.hpp"
#include "core/io/tables/cells.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// What a typed value stands for. A date without a time lasts until the next day or month starts.
struct Period {
  double start;
  double end = start;
};

class CoordinateSearch {
 public:
  explicit CoordinateSearch(const Coordinate& coordinate)
      : coordinate_(coordinate), values_(coordinate.values), tolerance_(find_tolerance()) {}

  Slice find(std::string_view wanted) const {
    // A time of day has colons too, so each colon is tried as the one between two ends.
    if (const std::optional<Period> one = period_of(wanted)) return find_one(*one, wanted);
    for (std::size_t colon = wanted.find(':'); colon != std::string_view::npos;
         colon = wanted.find(':', colon + 1)) {
      const std::optional<Period> from = end_of(wanted.substr(0, colon), -unbounded);
      const std::optional<Period> to = end_of(wanted.substr(colon + 1), unbounded);
      if (from && to) return find_range(*from, *to, wanted);
    }
    reject("'{}' is no number, date or range of them, such as 10:20 or 2020-01-31T06:00{}", wanted,
           typography_in(wanted));
  }

  Slice find_nearest(std::string_view wanted) const {
    const std::optional<Period> one = period_of(wanted);
    if (!one || !std::isfinite(one->start))
      reject("'{}' is no number or date{}", wanted, typography_in(wanted));
    return {.first = nearest_to(one->start), .is_dropped = true};
  }

 private:
  double distance(double value, double other) const {
    const double difference = is_longitude_ ? std::remainder(value - other, 360) : value - other;
    return std::isnan(difference) ? unbounded : std::abs(difference);
  }

  std::int64_t nearest_to(double wanted) const {
    if (values_.empty()) reject("{} has no values", coordinate_.name);
    return std::ranges::min_element(values_, {},
                                    [&](double value) { return distance(value, wanted); }) -
           values_.begin();
  }

  /// Typed decimals must match coordinates that were rounded to f32, but never their neighbours.
  double find_tolerance() const {
    double spacing = unbounded;
    double largest = 0;
    bool are_whole = true;
    for (std::size_t k = 0; k < values_.size(); ++k) {
      if (k > 0) spacing = std::min(spacing, std::abs(values_[k] - values_[k - 1]));
      largest = std::max(largest, std::abs(values_[k]));
      are_whole = are_whole && values_[k] == std::floor(values_[k]);
    }
    return are_whole ? 1e-6 : std::min(0.01 * spacing, 2e-7 * largest);
  }

  std::optional<Period> end_of(std::string_view text, double otherwise) const {
    return trimmed(text).empty() ? Period{otherwise} : period_of(trimmed(text));
  }

  std::optional<Period> period_of(std::string_view text) const {
    if (text.size() > 1 && (text[0] == '\'' || text[0] == '"') && text.back() == text[0])
      text = text.substr(1, text.size() - 2);
    if (const std::optional<double> number = real_in({text}, 0)) return Period{*number};
    if (!is_clear_date(text)) return std::nullopt;
    const std::optional<TimeUnits> units = parse_time_units(coordinate_.units);
    if (!units || !units->reference) {
      reject("{} has no dates, since its units are '{}'; give a number", coordinate_.name,
             coordinate_.units);
    }
    const Calendar calendar(coordinate_.calendar);
    const auto value_of = [&](const Date& date) {
      return static_cast<double>(calendar.seconds_between(*units->reference, date) /
                                 units->seconds_in(calendar));
    };
    const Date start = *parse_date(text);
    Date end = start;
    if (start.precision == Date::to_day) end.seconds += 86400;
    if (start.precision == Date::to_month)
      end = {start.year + start.month / 12, start.month % 12 + 1};
    return Period{value_of(start), value_of(end)};
  }

  std::vector<std::int64_t> positions_between(double low, const Period& last) const {
    const double high = last.end > last.start ? last.end - 2 * tolerance_ : last.end;
    std::vector<std::int64_t> found;
    for (std::int64_t k = 0; k < std::ssize(values_); ++k) {
      if (values_[k] >= low - tolerance_ && values_[k] <= high + tolerance_) found.push_back(k);
    }
    return found;
  }

  Slice find_one(const Period& period, std::string_view wanted) const {
    std::vector<std::int64_t> found = positions_between(period.start, {period.start});
    if (found.empty()) found = positions_between(period.start, period);
    if (found.size() > 1) {
      reject("{}={} fits {} positions; give an exact value, a position or a range",
             coordinate_.name, wanted, found.size());
    }
    if (found.empty()) {
      const std::int64_t nearest = nearest_to(period.start);
      if (distance(values_[nearest], period.start) > tolerance_) {
        reject("it has no {0}={1}; the nearest is {2}, at position {3}, which {0}~{1} picks",
               coordinate_.name, wanted, text_of(coordinate_, values_[nearest]), nearest);
      }
      found = {nearest};
    }
    return {.first = found[0], .is_dropped = true};
  }

  /// Returns the longitudes from `west` to `east`, if some are stored as 360 degrees more or less.
  std::optional<Slice> find_wrapped(double west, double east, std::string_view wanted) const {
    const double low = std::min(values_.front(), values_.back());
    const double high = std::max(values_.front(), values_.back());
    const auto from_west = [&](double value, double start) {
      return value + 360 * std::ceil((start - tolerance_ - value) / 360);
    };
    const auto refuse = [&] {
      reject("{0}={1} is not one range of positions, since {0} goes from {2} to {3}",
             coordinate_.name, wanted, text_of(coordinate_, values_.front()),
             text_of(coordinate_, values_.back()));
    };
    const auto is_outside = [&](double end) {
      return end < low - tolerance_ || end > high + tolerance_;
    };
    if (std::isinf(west) || std::isinf(east)) {
      const double end = std::isinf(west) ? east : west;
      if (std::abs(end) < 360 && is_outside(end) && from_west(end, low) <= high) refuse();
      return std::nullopt;
    }
    if (east - west > 360 || (!is_outside(west) && !is_outside(east))) return std::nullopt;
    std::vector<std::pair<double, std::int64_t>> found;
    for (std::int64_t k = 0; k < std::ssize(values_); ++k) {
      const double value = from_west(values_[k], west);
      if (value <= east + tolerance_) found.emplace_back(value, k);
    }
    if (found.size() <= positions_between(west, {east}).size()) return std::nullopt;
    std::ranges::sort(found);
    for (std::size_t k = 1; k < found.size(); ++k) {
      const auto& [value, position] = found[k];
      if (position != (found[k - 1].second + 1) % std::ssize(values_)) refuse();
      // The ends of a regional grid do not meet, and some global grids have a meridian twice.
      const double spacing = values_[1] - values_[0];
      if (position == 0 && std::abs(value - found[k - 1].first - spacing) > spacing / 2) refuse();
    }
    const auto& [value, first] = found[0];
    return Slice{.first = first,
                 .count = std::ssize(found),
                 .longitude_shift = std::round(value - values_[first])};
  }

  Slice find_range(Period from, Period to, std::string_view wanted) const {
    if (values_.empty()) reject("{} has no values", coordinate_.name);
    // The longitudes 350:10 go east across the meridian, which is the shorter way.
    if (const double back = from.start - to.end; is_longitude_ && back > 180 && back < 360)
      from = {from.start - 360};
    if (from.start > to.end) std::swap(from, to);
    if (const auto slice = is_longitude_ ? find_wrapped(from.start, to.end, wanted) : std::nullopt)
      return *slice;
    const std::vector<std::int64_t> found = positions_between(from.start, to);
    if (found.empty()) {
      reject("it has nothing in {}={}, since {} goes from {} to {}", coordinate_.name, wanted,
             coordinate_.name, text_of(coordinate_, values_.front()),
             text_of(coordinate_, values_.back()));
    }
    if (found.back() - found[0] >= std::ssize(found)) {
      reject("{}={} is not one range of positions, since {} neither only rises nor only falls",
             coordinate_.name, wanted, coordinate_.name);
    }
    return {.first = found[0], .count = std::ssize(found)};
  }

  const Coordinate& coordinate_;
  const std::vector<double>& values_;
  double tolerance_;
  bool is_longitude_ = is_longitude(coordinate_);
};

}  // namespace

std::string text_of(const Coordinate& coordinate, double value) {
  std::string text = fmt::format("{:.{}g}", value, value == std::floor(value) ? 17 : 8);
  const std::optional<TimeUnits> units = parse_time_units(coordinate.units);
  if (!units || !units->reference || units->counts_months) return text;
  const Calendar calendar(coordinate.calendar);
  return fmt::format("{} ({})", text, calendar.text_of(*units->reference, value * units->seconds));
}

bool is_longitude(const Coordinate& coordinate) {
  const std::string units = lowercase(coordinate.units);
  const std::string name = lowercase(coordinate.name);
  const bool is_in_degrees = units.starts_with("deg");
  if (is_in_degrees && (units.ends_with("east") || units.ends_with("_e"))) return true;
  return (is_in_degrees || units.empty()) && (name == "lon" || name == "longitude");
}

std::vector<Coordinate> coordinates_of(const Variable& variable, std::size_t axis) {
  std::vector<Coordinate> all = variable.auxiliary_coordinates(axis);
  if (std::optional<Coordinate> own = variable.coordinate(axis)) {
    if (own->name.empty()) own->name = variable.axis_name(axis);
    all.insert(all.begin(), std::move(*own));
  }
  return all;
}

std::pair<std::size_t, Coordinate> find_coordinate(const Variable& variable,
                                                   const std::string& name) {
  const std::size_t rank = variable.shape().size();
  // The other axes' coordinates are read only if need be, since they may be huge or damaged.
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (variable.axis_name(axis) != name) continue;
    std::optional<Coordinate> own = variable.coordinate(axis);
    if (!own) reject("the axis {} has no coordinates; give a position, without '{}='", name, name);
    own->name = name;
    return {axis, std::move(*own)};
  }
  std::vector<std::string> names;
  std::optional<std::pair<std::size_t, Coordinate>> time;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    for (Coordinate& coordinate : coordinates_of(variable, axis)) {
      if (coordinate.name == name) return {axis, std::move(coordinate)};
      names.push_back(coordinate.name);
      if (name == "time" && coordinate.is_marked_as_time && !time)
        time.emplace(axis, std::move(coordinate));
    }
  }
  if (!time) reject("it has no coordinate '{}'{}", name, suggestion(name, names));
  time->second.name = name;
  return std::move(*time);
}

Slice slice_by_coordinate(const Coordinate& coordinate, std::string_view wanted) {
  return CoordinateSearch(coordinate).find(wanted);
}

Slice slice_by_nearest(const Coordinate& coordinate, std::string_view wanted) {
  return CoordinateSearch(coordinate).find_nearest(wanted);
}

}  // namespace pinion::io
