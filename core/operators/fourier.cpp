#include "core/operators/fourier.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

Axes all_axes(std::string_view operation, const Field& x) {
  expect_axes(operation, x);
  Axes axes(x.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes one_of_two(std::string_view operation, const Field& x, std::size_t axis) {
  expect(x.shape().size() == 2, operation, "a field with 2 axes", x);
  return {axis};
}

/// Transforms some axes of one complex plane. For the routine they are moved to the end, and the
/// two parts alternate. Both moves fuse with the neighbouring work.
std::array<ir::NodeId, 2> transformed_plane(const Field& sibling,
                                            const std::array<ir::NodeId, 2>& parts,
                                            const Axes& axes) {
  ir::Graph& graph = graph_of(sibling);
  const Shape shape = graph[parts[0]].shape;
  Axes order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](std::size_t axis) { return std::ranges::count(axes, axis) == 0; });
  Shape moved;
  for (const std::size_t axis : order) moved.push_back(shape[axis]);
  ir::Fourier fourier{.lengths = {moved.end() - std::ssize(axes), moved.end()}};
  fourier.batch = element_count(shape) / element_count(fourier.lengths);

  Shape pairs = moved;
  pairs.back() *= 2;
  if (!ir::is_dense(pairs)) pairs = {element_count(pairs)};
  const ir::Indices digits = ir::unravelled(moved, pairs, 0, 2);
  ir::Indices inward(shape.size());
  ir::Indices outward;
  for (std::size_t k = 0; k < order.size(); ++k) {
    inward[order[k]] = digits[k];
    outward.push_back(ir::Index::along(order[k], shape.size(), moved[k]));
  }
  const ir::NodeId is_odd = graph.convert(
      graph.position(ir::Op::coordinate, ir::unravelled({2}, pairs)[0], pairs), ir::Type::boolean);
  const ir::NodeId interleaved = graph.scalar(
      ir::Op::select,
      {is_odd, graph.load(parts[1], inward, pairs), graph.load(parts[0], inward, pairs)});
  const Field result = call({"fft", fourier, {{pairs}}},
                            {Access::field(Access::data(sibling), {pairs}, {interleaved})})[0];
  const auto part = [&](std::int64_t which) {
    ir::Indices indices = outward;
    indices.push_back(ir::Index::fixed(which, shape.size(), 2));
    return graph.load(planes_of(result)[0], indices, shape);
  };
  return {part(0), part(1)};
}

/// `x` with the positions on one axis changed.
Field moved_along(const Field& x, std::size_t axis, const std::function<At(const At&)>& source,
                  const Border& border) {
  return gather(
      x, x.shape(), [&](std::size_t k, const Point& p) { return k == axis ? source(p[k]) : p[k]; },
      border);
}

// A cosine transform is a Fourier transform of the even points followed by the odd ones reversed,
// with each frequency turned by a quarter of its angle.

/// e^(-iπk/2n), and the factor that makes the transform orthogonal.
std::pair<Field, Field> cosine_factors(const Field& x, std::size_t axis) {
  const auto n = static_cast<double>(x.shape()[axis]);
  const Field k = tabulate(x, {x.shape()[axis]}, {},
                           [](const Cell& cell) { return cell.coordinate(cell.point[0]); });
  const auto spread = [&](const Field& line) {
    return gather(line, x.shape(), [&](std::size_t, const Point& p) { return p[axis]; });
  };
  return {spread(polar_complex(1.0, k * (-std::numbers::pi / (2 * n)))),
          spread(where(k == 0, std::sqrt(1 / n), std::sqrt(2 / n)))};
}

Field cosine_along(const Field& x, std::size_t axis) {
  const auto [twiddle, scale] = cosine_factors(x, axis);
  const Field folded = moved_along(
      x, axis, [](const At& i) { return 2 * i; }, Border::reflect);
  return scale * real_part(twiddle * transformed(folded, {axis}));
}

Field inverse_cosine_along(const Field& x, std::size_t axis) {
  const std::int64_t n = x.shape()[axis];
  const auto [twiddle, scale] = cosine_factors(x, axis);
  const Field plain = x / scale;
  const Field mirrored = moved_along(
      plain, axis, [&](const At& k) { return n - k; }, Border::zero);
  const Field folded = real_part(inverted(conjugate(twiddle) * complex(plain, -mirrored), {axis}));
  const Field is_odd = tabulate(
      x, x.shape(), {}, [&](const Cell& cell) { return cell.coordinate(cell.point[axis] % 2); });
  return where(is_odd,
               moved_along(
                   folded, axis, [&](const At& i) { return (2 * n - 1 - i) / 2; }, Border::clamp),
               moved_along(
                   folded, axis, [](const At& i) { return i / 2; }, Border::clamp));
}

Field on_each_axis(std::string_view operation, const Field& x,
                   Field (*along)(const Field&, std::size_t)) {
  return on_parts(x, [&](Field part) {
    for (const std::size_t axis : all_axes(operation, x)) part = along(part, axis);
    return part;
  });
}

Field joined_parts(std::string_view operation, const Field& real, const Operand& imaginary) {
  const std::vector<Field> parts = as_fields(operation, {real, imaginary});
  for (const Field& part : parts) expect_real(operation, part);
  common_type(operation, parts);
  return complex(real, imaginary);
}

std::pair<Field, Field> parts_of(const Field& z) { return {real_part(z), imaginary_part(z)}; }

}  // namespace

Field detail::transformed(const Field& x, Axes axes) {
  Field z = complex(real_part(x), imaginary_part(x));
  std::erase_if(axes, [&](std::size_t axis) { return x.shape()[axis] == 1; });
  if (axes.empty()) return z;
  // The routines transform at most three axes at once.
  if (axes.size() > 3)
    return transformed(transformed(z, {axes.begin() + 3, axes.end()}),
                       {axes.begin(), axes.begin() + 3});
  for (std::size_t& axis : axes) axis += is_packed(x.type()) ? 1 : 0;
  ir::NodeIds planes = planes_of(z);
  const std::size_t count = planes.size() / 2;
  for (std::size_t k = 0; k < count; ++k) {
    const auto [real, imaginary] = transformed_plane(x, {planes[k], planes[count + k]}, axes);
    planes[k] = real;
    planes[count + k] = imaginary;
  }
  return Access::field(Access::data(x), z.type(), planes);
}

// Exchanging the parts, before and after, turns a transform into its inverse.
Field detail::inverted(const Field& x, const Axes& axes) {
  const auto exchanged = [](const Field& z) { return complex(imaginary_part(z), real_part(z)); };
  double points = 1;
  for (const std::size_t axis : axes) points *= static_cast<double>(x.shape()[axis]);
  return exchanged(transformed(exchanged(x), axes)) / points;
}

Field fft(const Field& x) { return transformed(x, all_axes("fft", x)); }
Field fft_inverse(const Field& x) { return inverted(x, all_axes("fft_inverse", x)); }
Field fft_rows(const Field& x) { return transformed(x, one_of_two("fft_rows", x, 1)); }
Field fft_columns(const Field& x) { return transformed(x, one_of_two("fft_columns", x, 0)); }
Field fft_inverse_rows(const Field& x) { return inverted(x, one_of_two("fft_inverse_rows", x, 1)); }
Field fft_inverse_columns(const Field& x) {
  return inverted(x, one_of_two("fft_inverse_columns", x, 0));
}

std::pair<Field, Field> fft_ri(const Field& real, const Operand& imaginary) {
  return parts_of(transformed(joined_parts("fft_ri", real, imaginary), all_axes("fft_ri", real)));
}

std::pair<Field, Field> fft_inverse_ri(const Field& real, const Operand& imaginary) {
  return parts_of(
      inverted(joined_parts("fft_inverse_ri", real, imaginary), all_axes("fft_inverse_ri", real)));
}

Field rfft(const Field& x) {
  expect_real("rfft", x);
  expect_axes("rfft", x);
  return np::fft::rfftn(x);
}

Field irfft(const Field& x, const Shape& shape) {
  expect_axes("irfft", x);
  expect_each_axis("irfft", x, "length", shape);
  Shape half = shape;
  half.back() = half.back() / 2 + 1;
  expect(x.shape() == half, "irfft",
         fmt::format("the shape {} to give {}", to_string(half), to_string(shape)), x);
  return np::fft::irfftn(x, shape);
}

Field dct(const Field& x) { return on_each_axis("dct", x, cosine_along); }
Field dct_inverse(const Field& x) { return on_each_axis("dct_inverse", x, inverse_cosine_along); }

Field dct_transposed(const Field& x) {
  one_of_two("dct_transposed", x, 0);
  return transpose(dct(x));
}

Field dct_inverse_transposed(const Field& x) {
  one_of_two("dct_inverse_transposed", x, 0);
  return transpose(dct_inverse(x));
}

Field Circuit::fftfreq(const Shape& shape, int axis) {
  const Field k = coordinates(shape, axis);
  const auto n = static_cast<double>(shape[floor_mod(axis, std::ssize(shape))]);
  return where(2 * k < n, k, k - n) / n;
}

void register_fourier(Registry& registry) {
  registry.begin_family("Fourier and cosine transforms");
  registry.add(
      "fft", fft, {"x"},
      "`np.fft.fftn` over the field axes, of any size: unscaled, with frequency 0 at index 0.");
  registry.add("fft_inverse", fft_inverse, {"x"},
               "`np.fft.ifftn`, which divides by the number of points.");
  registry.add("fft_ri", fft_ri, {"real", {"imaginary", 0.0}},
               "`fft` from two real fields to a list of two.");
  registry.add("fft_inverse_ri", fft_inverse_ri, {"real", {"imaginary", 0.0}},
               "The same for `fft_inverse`.");
  registry.add("fft_rows", fft_rows, {"x"}, "Transforms each row of a 2-D field.");
  registry.add("fft_columns", fft_columns, {"x"}, "Transforms each column of a 2-D field.");
  registry.add("fft_inverse_rows", fft_inverse_rows, {"x"}, "The inverse of `fft_rows`.");
  registry.add("fft_inverse_columns", fft_inverse_columns, {"x"}, "The inverse of `fft_columns`.");
  registry.add(
      "rfft", rfft, {"x"},
      "`np.fft.rfftn`: of a real field, the first `n // 2 + 1` frequencies on the last axis.");
  registry.add("irfft", irfft, {"x", "shape"},
               "`np.fft.irfftn`: the real field of this shape that has such a spectrum.");
  registry.add("fftfreq", &Circuit::fftfreq, {"shape", "axis"},
               "`np.fft.fftfreq` along one axis of a field of this shape, in cycles a point.");
  registry.add("dct", dct, {"x"}, "`scipy.fft.dctn` of type 2, with `norm=\"ortho\"`.");
  registry.add("dct_inverse", dct_inverse, {"x"}, "Its inverse.");
  registry.add("dct_transposed", dct_transposed, {"x"}, "`transpose(dct(x))`.");
  registry.add("dct_inverse_transposed", dct_inverse_transposed, {"x"},
               "`transpose(dct_inverse(x))`.");
}

}  // namespace pinion
