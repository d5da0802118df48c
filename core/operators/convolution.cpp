// Each convolution is built directly, and where they apply also as a product of 1-D filters and
// through Fourier transforms. The optimizer keeps one.
#include <algorithm>
#include <cmath>

#include "core/operators/correlation.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;
using ir::Method;

namespace {

Field directly(const Field& x, const Field& filter, const Correlation& geometry,
               const Border& border) {
  const Shape& tensor = x.type().tensor.empty() ? filter.type().tensor : x.type().tensor;
  constexpr std::int64_t max_examined = 1 << 20;
  const std::optional<Array> known = known_values(filter, max_examined);
  const bool may_have_zeros = !known || std::ranges::count(known->to_vector(), 0.0) > 0;
  return tabulate(x, geometry.result, tensor, [&](const Cell& cell) {
    const auto term = [&](const Cell& inner, const Point& tap) {
      const Field weight = inner.at(filter, geometry.in_filter(tap));
      const Field value = inner.at(x, geometry.in_image(cell.point, tap), border);
      return may_have_zeros ? weighted(weight, value) : weight * value;
    };
    return cell.sum(geometry.taps, term, max_unrolled_taps);
  });
}

/// `x` on another shape, with its point `origins` at the origin.
Field extended(const Field& x, const Shape& shape, const Shape& origins, const Border& border) {
  return gather(
      x, shape, [&](std::size_t axis, const Point& p) { return p[axis] - origins[axis]; }, border);
}

Field with_stride(const Field& x, const Correlation& geometry) {
  return gather(x, geometry.result,
                [&](std::size_t axis, const Point& p) { return geometry.stride * p[axis]; });
}

/// One pass for each 1-D factor, the last axis first.
Field separably(Field x, const std::vector<Field>& factors, const Correlation& geometry,
                Border border) {
  const std::size_t rank = factors.size();
  if (!has_plain_ends(border, rank)) {
    // A later pass would need the value outside after the earlier ones.
    Shape padded = geometry.unstrided;
    for (std::size_t axis = 0; axis < rank; ++axis) padded[axis] += geometry.taps[axis] - 1;
    x = extended(x, padded, geometry.centres, border);
    border = Border::valid;
  }
  for (std::size_t axis = rank; axis-- > 0;) {
    FieldType type = factors[axis].type();
    type.shape.assign(rank, 1);
    type.shape[axis] = geometry.taps[axis];
    const Field line = rearranged(factors[axis], type);
    x = directly(x, line, Correlation("convolve", x, line, border, geometry.flips), border);
  }
  return with_stride(x, geometry);
}

/// If a constant filter is nearly the product of its lines through its peak, offers that too.
Field or_separably(const Field& plain, const Field& x, const Field& filter,
                   const Correlation& geometry, const Border& border) {
  constexpr std::int64_t max_taps_left_whole = 25;
  constexpr std::int64_t longest_line = 200;
  const Shape& taps = geometry.taps;
  const std::int64_t longest = std::ranges::max(taps);
  const bool could_gain =
      element_count(taps) > std::max(max_taps_left_whole, 2 * longest) && longest <= longest_line;
  const auto known =
      could_gain && filter.type() == FieldType{taps} ? known_values(filter) : std::nullopt;
  if (!known) return plain;

  const std::vector<double> values = known->to_vector();
  const std::vector<Shape> positions = positions_in(taps);
  const auto peak =
      std::ranges::max_element(values, {}, [](double value) { return std::abs(value); }) -
      values.begin();
  const Shape& top = positions[peak];
  double departure = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    double product = 1;
    std::int64_t stride = 1;
    for (std::size_t axis = taps.size(); axis-- > 0; stride *= taps[axis])
      product *= values[peak + (positions[i][axis] - top[axis]) * stride] / values[peak];
    const double gap = std::abs(product - values[i] / values[peak]);
    if (!(gap < 1e-6)) return plain;
    departure = std::max(departure, gap);
  }
  std::vector<Field> factors;
  const std::vector<Subscript> at_peak(top.begin(), top.end());
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    std::vector<Subscript> line = at_peak;
    line[axis] = Range{};
    factors.push_back(axis == 0 ? subscript(filter, line)
                                : subscript(filter, line) / subscript(filter, at_peak));
  }
  return either(plain, separably(x, factors, geometry, border),
                {Method::separable_filter, departure});
}

/// A cyclic convolution in which the transforms and the product are one routine.
Field fused_cyclic(const Field& image, const Field& kernel) {
  const Shape& lengths = image.shape();
  FieldType wide{lengths};
  wide.shape.back() = round_up(lengths.back() + 2, 16);
  const auto plane_of = [&](const Field& x, const At& component) {
    return tabulate(x, lengths, {}, [&](const Cell& cell) { return cell.part(x, {{component}}); });
  };
  const Shape& tensor = image.type().tensor.empty() ? kernel.type().tensor : image.type().tensor;
  return tabulate(image, lengths, tensor, [&](const Cell& cell) {
    const Field spectrum = call({"spectrum", ir::Fourier{ir::Fourier::spectrum, lengths}, {wide}},
                                {plane_of(kernel, cell.component)})[0];
    const ir::Call convolution{
        "convolution by FFT", ir::Fourier{ir::Fourier::convolve, lengths}, {wide}};
    return cell.own(call(convolution, {plane_of(image, cell.component), spectrum})[0]);
  });
}

Field or_by_fourier(Field plain, const Field& x, const Field& filter, const Correlation& geometry,
                    const Border& border) {
  const std::size_t rank = geometry.taps.size();
  if (element_count(geometry.taps) <= max_unrolled_taps) return plain;
  // An axis that wraps is transformed as it is. Any other first gets its border, and a quick
  // length.
  Shape lengths = x.shape();
  Shape origins(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto is_quick = [&](std::int64_t n) {
      return ir::is_smooth(n) && (axis + 1 < rank || n % 2 == 0);
    };
    const auto [low, high] = border.on_axis(axis, rank);
    std::int64_t& n = lengths[axis];
    if (low.kind == Border::cyclic && high.kind == Border::cyclic && is_quick(n) &&
        geometry.taps[axis] <= n)
      continue;
    origins[axis] = geometry.centres[axis];
    for (n = geometry.unstrided[axis] + geometry.taps[axis] - 1; !is_quick(n);) ++n;
  }
  const Field image = extended(x, lengths, origins, border);
  const Field weights =
      extended(geometry.flips ? flip(filter) : filter, lengths, Shape(rank), Border::zero);
  const auto mirrored = [&](std::size_t axis, const Point& p) {
    return geometry.centres[axis] - origins[axis] - p[axis];
  };
  const Field kernel = gather(weights, lengths, mirrored, Border::cyclic);
  const double figure = static_cast<double>(element_count(geometry.taps)) *
                        static_cast<double>(element_count(geometry.result)) /
                        static_cast<double>(element_count(lengths));

  const Field whole = with_stride(fft_inverse(fft(image) * fft(kernel)), geometry);
  plain =
      either(plain, is_complex(plain) ? whole : real_part(whole), {Method::fourier_filter, figure});
  if (rank == 1 || rank > 3 || is_complex(plain) || is_packed(plain.type()) ||
      std::ranges::min(lengths) < 4)
    return plain;
  return either(plain, with_stride(fused_cyclic(image, kernel), geometry),
                {Method::fused_fourier_filter, figure, lengths});
}

/// Each matrix of a field as one component of a filter.
Field as_filter_bank(const Field& bank) {
  return tabulate(bank, bank.type().tensor, {bank.type().points()}, [&](const Cell& cell) {
    return cell.read(bank, split(cell.component, bank.shape()), {cell.point, bank.type().tensor});
  });
}

void expect_pairing(std::string_view operation, const Field& x, const Field& filter) {
  if (x.type().tensor.empty() || filter.type().tensor.empty() ||
      x.type().tensor == filter.type().tensor)
    return;
  reject("{}: cannot filter a {} with a {}; the tensor shapes must be equal, or one scalar",
         operation, to_string(x.type()), to_string(filter.type()));
}

Field apply_filter(std::string_view operation, const Field& given, Field filter,
                   const Border& border, const Sampling& sampling, bool flips) {
  expect_sampling(operation, sampling);
  const Field x = upsampled(given, sampling);
  const bool is_bank = x.shape().size() == 2 && x.type().tensor.empty() &&
                       filter.shape().size() == 2 && filter.type().tensor.size() == 2;
  if (is_bank) filter = as_filter_bank(filter);
  const Correlation geometry(operation, x, filter, border, flips, sampling.downsample);
  expect_pairing(operation, x, filter);
  const Field whole =
      or_by_fourier(directly(x, filter, geometry, border), x, filter, geometry, border);
  return or_separably(whole, x, filter, geometry, border);
}

Field apply_separable(std::string_view operation, const Field& x, const Field& row_filter,
                      const Field& column_filter, const Border& border, bool flips) {
  expect(x.shape().size() == 2, operation, "a field with 2 axes", x);
  for (const Field& filter : {row_filter, column_filter}) {
    expect(filter.shape().size() == 1, operation, "filters with 1 axis", filter);
    expect_pairing(operation, x, filter);
  }
  expect_pairing(operation, row_filter, column_filter);
  const Field whole = outer_product(reduce_sum(column_filter), reduce_sum(row_filter));
  return separably(x, {column_filter, row_filter}, Correlation(operation, x, whole, border, flips),
                   border);
}

}  // namespace

Field cross_correlate(const Field& x, const Field& filter, const Border& border,
                      const Sampling& sampling) {
  return apply_filter("cross_correlate", x, filter, border, sampling, false);
}

Field convolve(const Field& x, const Field& filter, const Border& border,
               const Sampling& sampling) {
  return apply_filter("convolve", x, filter, border, sampling, true);
}

Field cross_correlate_separable(const Field& x, const Field& row_filter, const Field& column_filter,
                                const Border& border) {
  return apply_separable("cross_correlate_separable", x, row_filter, column_filter, border, false);
}

Field convolve_separable(const Field& x, const Field& row_filter, const Field& column_filter,
                         const Border& border) {
  return apply_separable("convolve_separable", x, row_filter, column_filter, border, true);
}

void register_convolution(Registry& registry) {
  const Parameter border = Parameter::filter_border("zero");
  const std::vector<Parameter> parameters{
      "x", "filter", border, {"upsample", 1.0}, {"downsample", 1.0}};
  const std::vector<Parameter> separable{"x", "row_filter", "column_filter", border};
  registry.begin_family("Convolution");
  registry.add(
      "cross_correlate", cross_correlate, parameters,
      "`y[i] = Σ filter[j]·x[i + j - h]` on each axis, with `h = L // 2` for a filter of "
      "length L, as in `scipy.ndimage`. The border \"valid\" gives n - L + 1 points and "
      "\"full\" n + L - 1. `upsample` applies to `x` first, and `downsample` to the result, whose "
      "size it must divide. Tensor components pair up, or a scalar side serves all. For 2-D "
      "scalars, a 2-D field of matrices is a bank of filters, and gives a vector. The "
      "filter may change with time, and is not conjugated. A weight of 0 ignores a NaN under it.");
  registry.add("convolve", convolve, parameters,
               "`cross_correlate` with the filter flipped, and `h = (L - 1) // 2`.");
  registry.add(
      "cross_correlate_separable", cross_correlate_separable, separable,
      "`cross_correlate` with the filter `column_filter[r]·row_filter[c]`, in two passes.");
  registry.add("convolve_separable", convolve_separable, separable, "The same for `convolve`.");
}

}  // namespace pinion
