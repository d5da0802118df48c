#include <fmt/format.h>

#include <algorithm>
#include <clocale>

#include "opencl/routines/fourier.hpp"

namespace {

/// A CPU reports megabytes of local memory and thousands of work-items. Kernels that use them all
/// overflow the stacks of PoCL's threads, so VkFFT is told the limits of a GPU.
cl_int capped_device_info(cl_device_id device, cl_device_info name, size_t size, void* value,
                          size_t* used) {
  const cl_int status = clGetDeviceInfo(device, name, size, value, used);
  const auto limit = [&]<class Count>(Count max_value) {
    *static_cast<Count*>(value) = std::min(*static_cast<Count*>(value), max_value);
  };
  if (name == CL_DEVICE_LOCAL_MEM_SIZE) limit(cl_ulong{64 << 10});
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) limit(size_t{1024});
  return status;
}

}  // namespace

#define clGetDeviceInfo capped_device_info
// VkFFT would set the locale of the whole process while it writes its kernels. `NeutralLocale` does
// that for the one thread instead.
#define setlocale(category, name) nullptr
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale
#undef clGetDeviceInfo

namespace pinion::opencl {
namespace {

class NeutralLocale {
 public:
  NeutralLocale() = default;
  ~NeutralLocale() {
    ::uselocale(before_);
    ::freelocale(neutral_);
  }
  NeutralLocale(const NeutralLocale&) = delete;
  NeutralLocale& operator=(const NeutralLocale&) = delete;

 private:
  locale_t neutral_ = ::newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t before_ = ::uselocale(neutral_);
};

/// A transform by VkFFT. Its first pass reads the input, and the rest work in place in the output.
class Vkfft final : public Routine {
 public:
  Vkfft(const FourierLayout& layout, const BuildContext& build_context)
      : lengths_(layout.lengths),
        device_(build_context.device()),
        context_(build_context.context()),
        input_bytes_(layout.rows() * layout.input_pitch * build_context.target.real_bytes()),
        output_bytes_(layout.rows() * layout.output_pitch * build_context.target.real_bytes()) {
    VkFFTConfiguration settings{};
    settings.FFTdim = lengths_.size();
    std::copy(lengths_.rbegin(), lengths_.rend(), settings.size);
    settings.numberBatches = layout.batch;
    settings.device = &device_;
    settings.context = &context_;
    settings.doublePrecision = build_context.target.precision == Precision::f64 ? 1 : 0;
    settings.useLUT = 1;  // Otherwise it takes native_sin and native_cos.
    settings.isInputFormatted = 1;
    settings.inputBuffer = &input_;
    settings.inputBufferSize = &input_bytes_;
    settings.buffer = &output_;
    settings.bufferSize = &output_bytes_;
    settings.makeForwardPlanOnly = layout.kind != ir::Fourier::convolve ? 1 : 0;
    if (layout.kind != ir::Fourier::forward) describe_real_rows(layout, settings);

    const NeutralLocale locale;
    check(initializeVkFFT(&application_, settings));
  }

  ~Vkfft() override { deleteVkFFT(&application_); }
  Vkfft(const Vkfft&) = delete;
  Vkfft& operator=(const Vkfft&) = delete;

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    cl_command_queue plain = queue();
    input_ = inputs.front()();
    spectrum_ = inputs.back()();
    output_ = outputs[0]();
    VkFFTLaunchParams launch{};
    launch.commandQueue = &plain;
    constexpr int forward = -1;
    check(VkFFTAppend(&application_, forward, &launch));
  }

 private:
  void describe_real_rows(const FourierLayout& layout, VkFFTConfiguration& settings) {
    settings.performR2C = 1;
    std::uint64_t rows = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (axis > 0 && axis < lengths_.size()) rows *= settings.size[axis];
      settings.inputBufferStride[axis] = rows * layout.input_pitch;
      settings.bufferStride[axis] = rows * layout.output_pitch / 2;
    }
    if (layout.kind == ir::Fourier::spectrum) {
      settings.kernelConvolution = 1;
      return;
    }
    settings.performConvolution = 1;
    settings.normalize = 1;
    settings.kernel = &spectrum_;
    settings.kernelSize = &output_bytes_;
  }

  void check(VkFFTResult result) const {
    if (result != VKFFT_SUCCESS) {
      throw Error(fmt::format("VkFFT failed with status {} on a transform of {} points",
                              static_cast<int>(result), to_string(lengths_)));
    }
  }

  Shape lengths_;
  // VkFFT keeps pointers to the members below, and reads them at each launch.
  cl_device_id device_;
  cl_context context_;
  std::uint64_t input_bytes_;
  std::uint64_t output_bytes_;
  cl_mem input_ = nullptr;
  cl_mem spectrum_ = nullptr;
  cl_mem output_ = nullptr;
  VkFFTApplication application_{};
};

}  // namespace

std::unique_ptr<Routine> make_vkfft(const FourierLayout& layout,
                                    const BuildContext& build_context) {
  return std::make_unique<Vkfft>(layout, build_context);
}

}  // namespace pinion::opencl
