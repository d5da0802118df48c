#include "opencl/routines/user_kernel.hpp"

#include <algorithm>

#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"
#include "opencl/device/signal_keeper.hpp"
#include "opencl/queue/launcher.hpp"
#include "opencl/routines/routine.hpp"

namespace pinion::opencl {
namespace {

cl::NDRange to_range(const Shape& sizes) {
  const auto at = [&](std::size_t k) { return static_cast<std::size_t>(sizes[k]); };
  if (sizes.size() < 2) return sizes.empty() ? cl::NullRange : cl::NDRange(at(0));
  return sizes.size() == 2 ? cl::NDRange(at(0), at(1)) : cl::NDRange(at(0), at(1), at(2));
}

void check_arguments(const cl::Kernel& kernel, const GpuKernel& variant, const ir::Call& call,
                     Precision precision) {
  const std::size_t wanted = call.inputs.size() + call.outputs.size();
  const cl_uint count = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  if (count != wanted) {
    reject("{}: the kernel {} takes {}, but needs {}: a pointer for each of {} and {}",
           variant.file_name, variant.entry, counted(count, "argument"), wanted,
           counted(std::ssize(call.inputs), "input"), counted(std::ssize(call.outputs), "output"));
  }
  for (cl_uint k = 0; k < count; ++k) {
    const std::string type = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(k);
    const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(k);
    const bool is_buffer =
        space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    if (is_buffer && !type.starts_with(precision == Precision::f32 ? "double" : "float")) continue;
    reject(
        "{}: argument {} of the kernel {} is a {}, but must point to global {} numbers; declare it "
        "`global real*`",
        variant.file_name, k + 1, variant.entry, type, to_string(precision));
  }
}

Dispatch build_variant(const ir::UserKernel& what, const GpuKernel& variant, const ir::Call& call,
                       const BuildContext& build_context) {
  const Precision precision = build_context.target.precision;
  const cl::Kernel kernel = find_kernel(
      build_context.builder.build_user_kernel(real_definition(precision) + what.macros, variant),
      variant.entry, variant.file_name);
  check_arguments(kernel, variant, call, precision);
  return {kernel, to_range(variant.global_size), to_range(variant.local_size)};
}

/// Applies the device config's `LOCAL_SIZE` to dimension 0, unless the variant has its own local
/// size.
GpuKernel configured(GpuKernel variant, const DeviceSettings& settings) {
  const std::int64_t size = settings.of(variant.entry).local_size;
  if (size == 0 || !variant.local_size.empty()) return variant;
  if (variant.global_size[0] % size != 0) {
    reject("the LOCAL_SIZE of the kernel {} must divide its global size {}, but is {}",
           variant.entry, variant.global_size[0], size);
  }
  variant.local_size = joined({size}, Shape(variant.global_size.size() - 1, 1));
  return variant;
}

/// Returns why the device cannot launch the variant, or an empty string if it can.
std::string launch_problem(const Dispatch& dispatch, const GpuKernel& variant,
                           const cl::Device& device) {
  const auto max_items = static_cast<std::int64_t>(
      dispatch.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  const auto required = dispatch.kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  if (element_count(variant.local_size) > max_items)
    return fmt::format(
        "the kernel {} has the local size {}, but the device allows it {} work-items",
        variant.entry, to_string(variant.local_size), max_items);
  Shape given = variant.local_size;
  given.resize(3, 1);
  if (const Shape wanted(required.begin(), required.end()); required[0] != 0 && wanted != given)
    return fmt::format("the kernel {} requires the local size {}, but has {}", variant.entry,
                       to_string(wanted), to_string(variant.local_size));
  try {
    check_local_memory(dispatch.kernel, variant.entry, device);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

/// Builds the variants, and returns those that the device can launch. Throws if there is none.
std::vector<std::pair<const GpuKernel*, Dispatch>> build_variants(
    const ir::UserKernel& what, const ir::Call& call, const BuildContext& build_context) {
  std::vector<std::pair<const GpuKernel*, Dispatch>> usable;
  std::string problem;
  for (const GpuKernel& given : what.variants) {
    const GpuKernel variant = configured(given, build_context.builder.settings());
    Dispatch dispatch = build_variant(what, variant, call, build_context);
    if (std::string found = launch_problem(dispatch, variant, build_context.device);
        !found.empty()) {
      problem = std::move(found);
      build_context.log.explain(Topic::profiler, fmt::format("{}: {}", call.name, problem));
    } else {
      usable.emplace_back(&given, std::move(dispatch));
    }
  }
  if (usable.empty()) reject("{}: {}", call.name, problem);
  return usable;
}

class UserKernel final : public Routine {
 public:
  UserKernel(const ir::UserKernel& what, const ir::Call& call, const BuildContext& build_context) {
    auto variants = build_variants(what, call, build_context);
    fastest_ = variants[0].second;
    if (variants.size() == 1) return;
    const BufferList zeros =
        concatenated(build_context.scratch(call.inputs), build_context.scratch(call.outputs));
    double best_seconds = std::numeric_limits<double>::infinity();
    for (auto& [variant, dispatch] : variants) {
      const double seconds = seconds_for(dispatch, zeros, build_context.queue);
      build_context.log.explain(
          Topic::profiler,
          fmt::format("{}: {:.1f} us for the kernel {}", call.name, 1e6 * seconds, variant->entry));
      if (seconds < best_seconds) fastest_ = dispatch;
      best_seconds = std::min(best_seconds, seconds);
    }
  }

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    fastest_.enqueue(queue, concatenated(inputs, outputs));
  }

 private:
  /// Returns the shortest time of a few launches, since the first launch may include compiling.
  static double seconds_for(Dispatch& dispatch, const BufferList& buffers,
                            const cl::CommandQueue& queue) {
    double best = std::numeric_limits<double>::infinity();
    for (int repeat = 0; repeat < 6; ++repeat) {
      const Stopwatch stopwatch;
      dispatch.enqueue(queue, buffers);
      queue.finish();
      best = std::min(best, stopwatch.seconds());
    }
    return best;
  }

  Dispatch fastest_;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ir::UserKernel& what, const ir::Call& call,
                                      const BuildContext& build_context) {
  return std::make_unique<UserKernel>(what, call, build_context);
}

void check_user_kernels(const allocation::Plan& plan, const Device& device, const Config& config) {
  const auto is_user_kernel = [](const optimizer::CallSite& site) {
    return site.call.user_kernel() != nullptr;
  };
  if (std::ranges::none_of(plan.circuit.calls, is_user_kernel)) return;
  const SignalKeeper signals;
  attempt("building a user's kernel", [&] {
    const cl::Context context(device.handle->device);
    const cl::CommandQueue no_queue;
    const Log quiet({.log_sink = [](LogLevel, std::string_view) {}});
    ProgramBuilder builder(context, device, config, quiet);
    const BuildContext build_context{context, device.handle->device, no_queue,
                                     builder, plan.circuit.target,   quiet};
    for (const optimizer::CallSite& site : plan.circuit.calls) {
      if (is_user_kernel(site)) build_variants(*site.call.user_kernel(), site.call, build_context);
    }
  });
}

}  // namespace pinion::opencl
