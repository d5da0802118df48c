// The layers of a convolutional net. Each gives unsummed planes, and notes what their sum would be
// if it were computed in one go.
#include <array>

#include "core/operators/correlation.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;
using ir::Method;

namespace {

/// The planes of a result count through three axes, of which the last is to be summed. The planes
/// of each operand count through two of them.
struct Layout {
  using Pair = std::array<std::size_t, 2>;

  Shape counts;
  Pair image;
  Pair filter;
  Method method;

  Pick pick(const Pair& axes, const Point& plane) const {
    return {{plane[axes[0]], plane[axes[1]]}, {counts[axes[0]], counts[axes[1]]}};
  }
};

/// The planes of `x` for each of `groups`.
std::int64_t planes_for_each(std::string_view operation, const Field& x, std::int64_t groups,
                             std::string_view what) {
  if (groups < 1) reject("{}: the batch must be 1 or more, but is {}", operation, groups);
  expect(x.type().tensor.size() <= 1 && x.type().components() % groups == 0, operation,
         fmt::format("vectors whose length is a multiple of the {}, {}", what, groups), x);
  return x.type().components() / groups;
}

Field or_tiled(const Field& plain, std::string_view operation, const Field& x, const Field& filters,
               const Layout& layout, const Correlation& geometry, const Border& border) {
  constexpr std::int64_t max_taps = 128;
  constexpr std::int64_t longest_stride = 4;
  if (layout.method == Method::merged_filter_adjoint || x.shape().size() != 2 ||
      is_complex(plain) || !has_plain_ends(border, 2) || element_count(geometry.taps) > max_taps ||
      geometry.stride > longest_stride)
    return plain;
  const bool is_forward = layout.filter[0] == 1;
  ir::FrameSum sum{layout.counts[0], is_forward ? layout.counts[2] : 1,
                   is_forward ? 1 : layout.counts[1], geometry.flips};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto [low, high] = border.on_axis(axis, 2);
    sum.reads.push_back({{geometry.stride, 1},
                         -geometry.centres[axis],
                         x.shape()[axis],
                         edge_of(low),
                         edge_of(high)});
  }
  return either(plain, call({std::string(operation), sum, {plain.type()}}, {x, filters})[0],
                {Method::tiled_frames});
}

Field frames(std::string_view operation, const Field& x, const Field& filters, const Layout& layout,
             const Correlation& geometry, const Border& border) {
  const Shape& counts = layout.counts;
  const auto term = [&](const Cell& cell, const Point& plane, const Point& tap) {
    const Field weight =
        cell.read(filters, geometry.in_filter(tap), layout.pick(layout.filter, plane));
    return weight * cell.read(x, geometry.in_image(cell.point, tap),
                              layout.pick(layout.image, plane), border);
  };
  const bool is_scalar =
      element_count(counts) == 1 && layout.method == Method::merged_filter_adjoint;
  Field unsummed =
      tabulate(x, geometry.result, is_scalar ? Shape{} : Shape{element_count(counts)},
               [&](const Cell& cell) {
                 const Point plane = split(cell.component, counts);
                 return cell.sum(geometry.taps, [&](const Cell& inner, const Point& tap) {
                   return term(inner, plane, tap);
                 });
               });

  const std::int64_t sums = counts[0] * counts[1];
  const Field merged =
      tabulate(x, geometry.result, sums == 1 ? Shape{} : Shape{sums}, [&](const Cell& cell) {
        const Point plane = split(cell.component, {counts[0], counts[1]});
        return cell.sum(
            joined({counts[2]}, geometry.taps), [&](const Cell& inner, const Point& index) {
              return term(inner, {plane[0], plane[1], index[0]}, {index.begin() + 1, index.end()});
            });
      });
  const Field best = or_tiled(merged, operation, x, filters, layout, geometry, border);
  Access::data(x)->merged_sums[planes_of(unsummed)] = {counts[2], layout.method, planes_of(best)};
  return unsummed;
}

Field filter_adjoint(std::string_view operation, const Field& x, const Field& gradient,
                     const Border& border, const Sampling& sampling, std::int64_t batch,
                     bool flips) {
  expect_sampling(operation, sampling);
  const std::int64_t channels = planes_for_each(operation, x, batch, "batch");
  const std::int64_t filters = planes_for_each(operation, gradient, batch, "batch");
  return frames(operation, x, gradient,
                {{filters, channels, batch}, {2, 1}, {2, 0}, Method::merged_filter_adjoint},
                {operation, x, gradient, border, flips, sampling.downsample, sampling.upsample},
                border);
}

}  // namespace

Field project_frame(const Field& x, const Field& filters, const Border& border,
                    const Sampling& sampling, std::int64_t batch) {
  constexpr std::string_view operation = "project_frame";
  expect_sampling(operation, sampling);
  const std::int64_t channels = planes_for_each(operation, x, batch, "batch");
  const std::int64_t outputs =
      planes_for_each(operation, filters, channels, "number of input channels");
  const Field image = upsampled(x, sampling);
  return frames(operation, image, filters,
                {{batch, outputs, channels}, {0, 2}, {1, 2}, Method::merged_projection},
                {operation, image, filters, border, false, sampling.downsample}, border);
}

Field back_project_frame(const Field& gradient, const Field& filters, const Border& border,
                         const Sampling& sampling, std::int64_t batch) {
  constexpr std::string_view operation = "back_project_frame";
  expect_sampling(operation, sampling);
  const std::int64_t outputs = planes_for_each(operation, gradient, batch, "batch");
  const std::int64_t channels =
      planes_for_each(operation, filters, outputs, "number of output channels");
  const Field image = upsampled(gradient, sampling);
  return frames(operation, image, filters,
                {{batch, channels, outputs}, {0, 2}, {2, 1}, Method::merged_back_projection},
                {operation, image, filters, border, true, sampling.downsample}, border);
}

Field cross_correlate_filter_adjoint(const Field& x, const Field& gradient, const Border& border,
                                     const Sampling& sampling, std::int64_t batch) {
  return filter_adjoint("cross_correlate_filter_adjoint", x, gradient, border, sampling, batch,
                        false);
}

Field convolve_filter_adjoint(const Field& x, const Field& gradient, const Border& border,
                              const Sampling& sampling, std::int64_t batch) {
  return filter_adjoint("convolve_filter_adjoint", x, gradient, border, sampling, batch, true);
}

void register_frames(Registry& registry) {
  const auto parameters = [](const char* first, const char* second, const std::string& border) {
    return std::vector<Parameter>{first,
                                  second,
                                  Parameter::filter_border(border),
                                  {"upsample", 1.0},
                                  {"downsample", 1.0},
                                  {"batch", 1.0}};
  };
  registry.begin_family("Frames");
  registry.add("project_frame", project_frame, parameters("x", "filters", "zero"),
               "For B images of C channels (plane `b·C + c`) and K filters (plane `k·C + c`), "
               "plane `(b·K + k)·C + c` is `cross_correlate(x[b, c], filters[k, c])`. Its "
               "`block_reduce_sum` by C is a layer's output.");
  registry.add(
      "back_project_frame", back_project_frame, parameters("gradient", "filters", "zero"),
      "For a gradient with planes `b·K + k`, plane `(b·C + c)·K + k` is `convolve(gradient[b, k], "
      "filters[k, c])`. Its `block_reduce_sum` by K is the gradient of the layer's input.");
  registry.add(
      "cross_correlate_filter_adjoint", cross_correlate_filter_adjoint,
      parameters("x", "gradient", "valid"),
      "Plane `(k·C + c)·B + b` is `cross_correlate(x[b, c], gradient[b, k])`, and `upsample` "
      "applies to the gradient. Its `block_reduce_sum` by B is the gradient of the filters.");
  registry.add("convolve_filter_adjoint", convolve_filter_adjoint,
               parameters("x", "gradient", "valid"), "The same with `convolve`.");
}

}  // namespace pinion
