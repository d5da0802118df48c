#include "core/operators/correlation.hpp"

namespace pinion::detail {

Correlation::Correlation(std::string_view operation, const Field& x, const Field& filter,
                         const Border& border, bool flips, std::int64_t stride,
                         std::int64_t dilation)
    : taps(filter.shape()), flips(flips), stride(stride), dilation(dilation) {
  expect_axes(operation, x);
  const std::size_t rank = x.shape().size();
  if (taps.size() != rank) {
    reject(
        "{}: a {} needs a filter with {} too, but got a {}; write a filter as nested lists, and "
        "scale one as k * field([...])",
        operation, to_string(x.type()), counted(std::ssize(x.shape()), "axis", "axes"),
        to_string(filter.type()));
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t span = taps[axis] * dilation;
    // How far the result reaches past each end. An even filter is centred as in scipy.ndimage.
    const auto reach = [&](Border::Kind kind, std::int64_t same_size) {
      if (kind == Border::valid) return std::int64_t{0};
      return kind == Border::full ? span - 1 : same_size;
    };
    const std::int64_t middle = flips ? (span - 1) / 2 : span / 2;
    const auto [low, high] = border.on_axis(axis, rank);
    const std::int64_t centre = reach(low.kind, middle);
    const std::int64_t length =
        centre + x.shape()[axis] + reach(high.kind, span - 1 - middle) - (span - 1);
    if (length < 1) {
      reject("{}: with the border 'valid' the filter must fit, but {}{} is larger than {}",
             operation, to_string(taps), dilation > 1 ? ", upsampled," : "", to_string(x.shape()));
    }
    if (length % stride != 0) {
      reject("{}: downsample={} must divide the result's size, but axis {} would have {} points",
             operation, stride, axis, length);
    }
    // A flip brings the zeros that follow the last tap to the front.
    centres.push_back(centre - (flips ? dilation - 1 : 0));
    unstrided.push_back(length);
    result.push_back(length / stride);
  }
}

Point Correlation::in_image(const Point& point, const Point& tap) const {
  Point source;
  for (std::size_t axis = 0; axis < taps.size(); ++axis)
    source.push_back(stride * point[axis] + dilation * tap[axis] - centres[axis]);
  return source;
}

Point Correlation::in_filter(const Point& tap) const {
  Point weight;
  for (std::size_t axis = 0; axis < taps.size(); ++axis)
    weight.push_back(flips ? taps[axis] - 1 - tap[axis] : tap[axis]);
  return weight;
}

void expect_sampling(std::string_view operation, const Sampling& sampling) {
  const auto [low, high] = std::minmax(sampling.upsample, sampling.downsample);
  if (low == 1 && high <= 1 << 24) return;
  reject(
      "{}: needs either upsample or downsample, from 1 to 2**24, but got upsample={} and "
      "downsample={}",
      operation, sampling.upsample, sampling.downsample);
}

Field upsampled(const Field& x, const Sampling& sampling) {
  return sampling.upsample == 1 || x.shape().empty() ? x : upsample(x, sampling.upsample);
}

}  // namespace pinion::detail
