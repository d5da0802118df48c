#include "opencl/routines/fourier.hpp"

#include <cmath>
#include <numbers>

#include "core/support/messages.hpp"

namespace pinion::opencl {
namespace {

using Complex = std::complex<double>;

std::unique_ptr<Routine> make_transform(const FourierLayout& layout,
                                        const BuildContext& build_context) {
  std::unique_ptr<Routine> own = make_cpu_fourier(layout, build_context);
  return own ? std::move(own) : make_vkfft(layout, build_context);
}

/// Checks a new routine against known transforms. VkFFT has had faults at particular sizes.
class SelfTest {
 public:
  SelfTest(const FourierLayout& layout, const BuildContext& build_context)
      : layout_(layout), build_context_(build_context) {}

  /// Checks the transform of two impulses, in the first and the last array of the batch.
  bool passes_forward(Routine& routine) const {
    Array input = zeros(layout_.input_pitch);
    for (const std::int64_t first : {std::int64_t{0}, (layout_.batch - 1) * points_}) {
      input.set(2 * (first + impulses_[0]), 1);
      input.set(2 * (first + impulses_[1]) + 1, 1);
    }
    const Array output = run(routine, {upload(input)});
    return agrees([&](std::int64_t k, bool is_last) {
      const std::size_t at = 2 * (k + (is_last ? (layout_.batch - 1) * points_ : 0));
      return Complex(output[at], output[at + 1]) -
             (wave(k, impulses_[0]) + Complex(0, 1) * wave(k, impulses_[1]));
    });
  }

  /// Checks that convolving with a single impulse shifts the image.
  bool passes_convolve(Routine& routine) const {
    const auto offset_of = [&](std::int64_t i, std::int64_t pitch) {
      return i / layout_.lengths.back() * pitch + i % layout_.lengths.back();
    };
    const auto value = [](std::int64_t i) { return static_cast<double>(i * 7919 % 1009) / 1009; };
    Array filter = zeros(layout_.input_pitch);
    Array image = filter;
    filter.set(offset_of(impulses_[0], layout_.input_pitch), 1);
    for (std::int64_t i = 0; i < points_; ++i)
      image.set(offset_of(i, layout_.input_pitch), value(i));
    FourierLayout of_filter = layout_;
    of_filter.kind = ir::Fourier::spectrum;
    const Array spectrum = run(*make_transform(of_filter, build_context_), {upload(filter)});
    const Array output = run(routine, {upload(image), upload(spectrum)});
    return agrees([&](std::int64_t i, bool) {
      return output[offset_of(i, layout_.output_pitch)] - value(displaced(i, impulses_[0]));
    });
  }

 private:
  Array zeros(std::int64_t pitch) const {
    return Array::zeros({layout_.rows(), pitch}, build_context_.target.precision);
  }

  cl::Buffer upload(const Array& array) const {
    cl::Buffer buffer(build_context_.context, CL_MEM_READ_WRITE, array.bytes().size());
    build_context_.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, array.bytes().size(),
                                            array.bytes().data());
    return buffer;
  }

  Array run(Routine& routine, const BufferList& inputs) const {
    Array output = zeros(layout_.output_pitch);
    const cl::Buffer buffer = upload(output);
    routine.enqueue(build_context_.queue, inputs, {buffer});
    build_context_.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, output.bytes().size(),
                                           output.bytes().data());
    return output;
  }

  /// Returns whether the error is small at a scattered sample of points, starting with the last.
  bool agrees(const std::function<Complex(std::int64_t, bool)>& error_at) const {
    constexpr std::int64_t samples = 4099;
    const double tolerance = build_context_.target.precision == Precision::f32 ? 2e-4 : 1e-10;
    for (std::int64_t k = 0; k < samples; ++k) {
      if (!(std::abs(error_at(floor_mod(k * 2654435761 - 1, points_), k % 2 == 0)) < tolerance))
        return false;
    }
    return true;
  }

  /// Returns the transform of an impulse at one frequency. Both arguments are offsets in C order.
  Complex wave(std::int64_t frequency, std::int64_t position) const {
    double turns = 0;
    for (std::size_t axis = layout_.lengths.size(); axis-- > 0;) {
      const std::int64_t n = layout_.lengths[axis];
      turns += static_cast<double>(frequency % n * (position % n) % n) / static_cast<double>(n);
      frequency /= n;
      position /= n;
    }
    return std::polar(1.0, -2 * std::numbers::pi * turns);
  }

  /// Returns `point - shift`, wrapped on each axis.
  std::int64_t displaced(std::int64_t point, std::int64_t shift) const {
    std::int64_t result = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = layout_.lengths.size(); axis-- > 0; stride *= layout_.lengths[axis])
      result += floor_mod(point / stride - shift / stride, layout_.lengths[axis]) * stride;
    return result;
  }

  const FourierLayout& layout_;
  const BuildContext& build_context_;
  const std::int64_t points_ = element_count(layout_.lengths);
  const Shape impulses_{(points_ * 5 / 13 + 1) % points_, points_ - 1};
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ir::Fourier& what, const ir::Call& call,
                                      const BuildContext& build_context) {
  FourierLayout layout{what, 2 * what.lengths.back(), 2 * what.lengths.back()};
  if (what.kind != ir::Fourier::forward) {
    layout.input_pitch = build_context.target.padded(what.lengths).back();
    layout.output_pitch = call.outputs[0].shape.back();
  }
  std::unique_ptr<Routine> routine = make_transform(layout, build_context);
  // A spectrum is tested together with the convolution that reads it.
  if (what.kind == ir::Fourier::spectrum) return routine;
  const SelfTest self_test(layout, build_context);
  if (what.kind == ir::Fourier::forward ? self_test.passes_forward(*routine)
                                        : self_test.passes_convolve(*routine))
    return routine;
  throw Error(
      fmt::format("the Fourier transform of {} points gave a wrong result in its trial on this "
                  "device; try another size",
                  to_string(what.lengths)));
}

}  // namespace pinion::opencl
