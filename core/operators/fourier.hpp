#pragma once

#include <pinion/circuit.hpp>

namespace pinion::detail {

using Axes = std::vector<std::size_t>;

/// Returns the unscaled Fourier transform along some distinct axes.
Field transformed(const Field& x, Axes axes);
/// Returns its inverse, which divides by the number of points.
Field inverted(const Field& x, const Axes& axes);

}  // namespace pinion::detail
