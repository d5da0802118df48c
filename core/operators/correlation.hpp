// The geometry that convolutions and frame operators share.
#pragma once

#include "core/operators/cell.hpp"

namespace pinion::detail {

/// A filter of up to so many taps becomes a plain stencil, which can be fused. A larger one is a
/// loop.
constexpr std::int64_t max_unrolled_taps = 81;

/// A correlation's geometry. On each axis, `y[i] = Σ filter[j or flipped]·x[stride·i + dilation·j -
/// centre]`.
struct Correlation {
  /// `dilation` upsamples the filter, before any flip.
  Correlation(std::string_view operation, const Field& x, const Field& filter, const Border& border,
              bool flips, std::int64_t stride = 1, std::int64_t dilation = 1);

  Point in_image(const Point& point, const Point& tap) const;
  Point in_filter(const Point& tap) const;

  Shape taps;
  bool flips;
  std::int64_t stride;
  std::int64_t dilation;
  Shape centres;
  /// The result's shape, and what it would be without the stride.
  Shape result;
  Shape unstrided;
};

/// Refuses a sampling whose factors are both above 1, or are out of range.
void expect_sampling(std::string_view operation, const Sampling& sampling);
Field upsampled(const Field& x, const Sampling& sampling);

}  // namespace pinion::detail
