// Looks at every point of a field that may be too large to send, or to hold in memory.
#pragma once

#include <functional>

#include "apps/serve/extremes.hpp"
#include "apps/serve/read_pool.hpp"
#include "apps/serve/reals.hpp"
#include "apps/serve/selection.hpp"

namespace pinion::serve {

/// The most real numbers that one read of a summary takes, unless a single point has more.
inline constexpr std::int64_t max_band_reals = 1 << 22;

struct Summary {
  /// The times of the first and the last band. They differ if the simulation stepped meanwhile.
  std::int64_t first_time = 0;
  std::int64_t last_time = 0;
  /// These three cover all real numbers of each point.
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
  std::optional<Shape> first_not_finite{};
  /// These cover one level for each point.
  Extremes levels{};
  double least_positive = std::numeric_limits<double>::infinity();
  std::int64_t not_positive = 0;
};

/// Reads a selection of a field in bands. A point's level is its real number that `reals` picks, or
/// the Euclidean norm of several.
Summary summarise(const FieldInfo& field, const Selection& selection, RealSpan reals,
                  const std::function<Snapshot(const Window&)>& read);

}  // namespace pinion::serve
