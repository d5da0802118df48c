#include "apps/serve/summary.hpp"

#include <numeric>

namespace pinion::serve {
namespace {

/// Returns the position in the field of a window's point, given its place in C order.
Shape position_in(const Window& window, std::int64_t place) {
  Shape position = window.origin;
  for (std::size_t axis = position.size(); axis-- > 0;) {
    position[axis] += place % window.counts[axis] * window.strides[axis];
    place /= window.counts[axis];
  }
  return position;
}

/// Returns the largest box of at most `max_points` that continues a window from a place in C order.
Window band_at(const Window& window, std::int64_t place, std::int64_t max_points) {
  Window band{window.field, position_in(window, place), window.counts, window.strides};
  for (std::size_t axis = band.counts.size(); axis-- > 0;) {
    const std::int64_t length = window.counts[axis];
    band.counts[axis] = std::clamp<std::int64_t>(max_points, 1, length - place % length);
    max_points /= length;
    place /= length;
  }
  return band;
}

template <class Real>
double level_of(std::span<const Real> reals) {
  if (reals.size() == 1) return reals[0];
  double squares = 0;
  for (const double real : reals) squares += real * real;
  if (std::isnormal(squares)) return std::sqrt(squares);
  // The squares of doubles can overflow or underflow, which the slower hypot avoids.
  return std::accumulate(reals.begin(), reals.end(), 0.0, [](double norm, double real) {
    return real == 0 ? norm : std::hypot(norm, real);
  });
}

template <class Real>
void add_band(std::span<const Real> values, const Window& band, RealSpan reals, Summary& total) {
  // A local copy stays in registers, since it cannot alias the values.
  Summary summary = total;
  const std::size_t each = values.size() / element_count(band.counts);
  for (std::size_t at = 0; at < values.size(); at += each) {
    const double level = level_of(values.subspan(at + reals.first, reals.count));
    summary.levels.add(level);
    if (level > 0) {
      summary.least_positive = std::min(summary.least_positive, level);
    } else if (std::isfinite(level)) {
      ++summary.not_positive;
    }
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (std::isfinite(values[at])) continue;
    ++(std::isnan(values[at]) ? summary.nans : summary.infinities);
    if (!summary.first_not_finite) summary.first_not_finite = position_in(band, at / each);
  }
  total = std::move(summary);
}

}  // namespace

Summary summarise(const FieldInfo& field, const Selection& selection, RealSpan reals,
                  const std::function<Snapshot(const Window&)>& read) {
  const Shape& shape = field.type.shape;
  const Window whole{field.name, Shape(shape.size(), 0), shape, Shape(shape.size(), 1)};
  const Window& window = selection.window().counts.empty() ? whole : selection.window();
  const std::int64_t max_points = max_band_reals / reals_at_a_point(field.type);
  Summary summary;
  for (std::int64_t place = 0; place < element_count(window.counts);) {
    const Window band = band_at(window, place, max_points);
    const auto [time, values] = read(band.counts == shape ? selection.window() : band);
    if (place == 0) summary.first_time = time;
    summary.last_time = time;
    with_reals(*values, [&](auto all) { add_band(all, band, reals, summary); });
    place += element_count(band.counts);
  }
  return summary;
}

}  // namespace pinion::serve
