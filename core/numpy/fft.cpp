// The functions of `np.fft`.
#include <cmath>

#include "core/numpy/table.hpp"
#include "core/operators/cell.hpp"
#include "core/operators/fourier.hpp"

namespace pinion::np {
namespace {

using namespace detail;

/// The axes of a transform, and their lengths on the side of the signal.
struct Extent {
  AxisList axes;
  Shape shape;

  Extent(const Field& x, const Shape& sizes, const np::Axes& wanted)
      : axes(axes_among("np.fft", wanted, rank_of(x))), shape(x.shape()) {
    if (!wanted.numbers() && !sizes.empty() && sizes.size() < axes.size())
      axes.erase(axes.begin(), axes.end() - std::ssize(sizes));
    expect(!axes.empty(), "np.fft", "at least one axis to transform", x);
    if (!sizes.empty() && sizes.size() != axes.size())
      reject("np.fft: got {} for {}", counted(std::ssize(sizes), "size"),
             counted(std::ssize(axes), "axis", "axes"));
    for (std::size_t k = 0; k < sizes.size(); ++k)
      shape[axes[k]] = sizes[k] == -1 ? shape[axes[k]] : sizes[k];
    check_type({shape});
  }

  Shape half() const {
    Shape cut = shape;
    cut[axes.back()] = cut[axes.back()] / 2 + 1;
    return cut;
  }

  /// Scales the result of `transformed`, or of `inverted`.
  Field normalised(const Field& x, const std::string& norm, bool is_inverse) const {
    if (norm != "backward" && norm != "ortho" && norm != "forward")
      reject(R"(np.fft: the norm is "backward", "ortho" or "forward", but got "{}")", norm);
    double points = 1;
    for (const std::size_t axis : axes) points *= static_cast<double>(shape[axis]);
    const double factor = norm == "ortho" ? std::sqrt(points) : points;
    if (norm == "backward") return with_dtype(x, reals);
    return is_inverse ? x * factor : x / factor;
  }
};

/// Crops a field, or pads it with zeros.
Field resized(const Field& x, const Shape& shape) {
  return gather(x, shape, [](std::size_t axis, const Point& p) { return p[axis]; });
}

Field shifted_by_half(const Field& x, const np::Axes& axes, std::int64_t direction) {
  Shape offsets(rank_of(x));
  for (const std::size_t axis : axes_among("np.fft", axes, rank_of(x)))
    offsets[axis] = direction * (x.shape()[axis] / 2);
  return shift_cyclic(x, offsets);
}

using Transform = Field (*)(const Field&, const Shape&, const np::Axes&, const std::string&);

/// Adds a transform of one axis, of two, and of any number.
void add_transforms(Registry& registry, const std::string& name, Transform transform,
                    const std::string& what) {
  const auto from_model = [=](const Registry::Call& call) {
    const auto norm = call.get<Value>(3);
    return transform(call.get<Field>(0), call.get<np::Axes>(1).numbers().value_or(Shape{}),
                     call.get<np::Axes>(2), norm.is_none() ? "backward" : call.get<std::string>(3));
  };
  const Value none;
  registry.add("np.fft." + name, {"a", {"n", none}, {"axis", -1.0}, {"norm", none}},
               what + ", along one axis.", from_model);
  registry.add("np.fft." + name + "2",
               {"a", {"s", none}, {"axes", Value::List{-2.0, -1.0}}, {"norm", none}},
               "The same along two axes.", from_model);
  registry.add("np.fft." + name + "n", {"a", {"s", none}, {"axes", none}, {"norm", none}},
               "The same along any axes.", from_model);
}

}  // namespace

Field fft::fftn(const Field& x, const Shape& sizes, const np::Axes& axes, const std::string& norm) {
  const Extent extent(x, sizes, axes);
  return extent.normalised(transformed(resized(x, extent.shape), extent.axes), norm, false);
}

Field fft::ifftn(const Field& x, const Shape& sizes, const np::Axes& axes,
                 const std::string& norm) {
  const Extent extent(x, sizes, axes);
  return extent.normalised(inverted(resized(x, extent.shape), extent.axes), norm, true);
}

Field fft::rfftn(const Field& x, const Shape& sizes, const np::Axes& axes,
                 const std::string& norm) {
  expect_real("np.fft.rfft", x);
  return resized(fftn(x, sizes, axes, norm), Extent(x, sizes, axes).half());
}

Field fft::irfftn(const Field& x, const Shape& sizes, const np::Axes& axes,
                  const std::string& norm) {
  Extent extent(x, sizes, axes);
  const std::size_t last = extent.axes.back();
  if (sizes.empty()) extent.shape[last] = 2 * (x.shape()[last] - 1);
  check_type({extent.shape});
  // The missing half mirrors the given one, and so adds as much to the real part.
  const Field half = resized(x, extent.half());
  const Field k = positions_in_axis(x, half.shape(), last);
  const Field weighted = pinion::where((k == 0) + (2 * k == extent.shape[last]), half, 2 * half);
  return extent.normalised(real_part(inverted(resized(weighted, extent.shape), extent.axes)), norm,
                           true);
}

Field fft::fftfreq(Circuit& circuit, std::int64_t n, const Operand& d) {
  return circuit.fftfreq({n}, 0) / d;
}
Field fft::rfftfreq(Circuit& circuit, std::int64_t n, const Operand& d) {
  return circuit.coordinates({n < 1 ? n : n / 2 + 1}, 0) / n / d;
}
Field fft::fftshift(const Field& x, const np::Axes& axes) { return shifted_by_half(x, axes, 1); }
Field fft::ifftshift(const Field& x, const np::Axes& axes) { return shifted_by_half(x, axes, -1); }

void register_transforms(Registry& registry) {
  const Parameter axes{"axes", Value{}};
  registry.begin_family("NumPy: Fourier transforms");
  add_transforms(registry, "fft", fft::fftn, "The Fourier transform");
  add_transforms(registry, "ifft", fft::ifftn, "Its inverse");
  add_transforms(registry, "rfft", fft::rfftn, "The first half of a real array's transform");
  add_transforms(registry, "irfft", fft::irfftn, "Its inverse");
  registry.add_maker("np.fft.fftfreq", fft::fftfreq, {"n", {"d", 1.0}},
                     "The frequencies of `np.fft.fft`, for the spacing `d`.");
  registry.add_maker("np.fft.rfftfreq", fft::rfftfreq, {"n", {"d", 1.0}},
                     "The frequencies of `np.fft.rfft`.");
  registry.add("np.fft.fftshift", fft::fftshift, {"x", axes}, "Moves frequency 0 to the middle.");
  registry.add("np.fft.ifftshift", fft::ifftshift, {"x", axes}, "Moves it back.");
}

}  // namespace pinion::np
