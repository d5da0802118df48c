#include "opencl/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>

namespace pinion::opencl {
namespace {

std::string build_options(const cl::Device& device, const Config& config) {
  // Without -w, PoCL prints warnings on the host's standard error.
  if (config.fast_math) return "-w -cl-fast-relaxed-math -cl-denorms-are-zero";
  const bool can_round =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

/// NVIDIA's compiler ignores #line in its messages.
std::string with_own_lines(std::string log, const std::string& file_name,
                           std::int64_t lines_before) {
  constexpr std::string_view mark = "<kernel>:";
  for (std::size_t at = log.find(mark); at != std::string::npos; at = log.find(mark, at + 1)) {
    std::int64_t line = 0;
    const char* end = std::from_chars(&log[at + mark.size()], log.data() + log.size(), line).ptr;
    if (line > lines_before)
      log.replace(at, end - &log[at], fmt::format("{}:{}", file_name, line - lines_before));
  }
  return log;
}

}  // namespace

ProgramBuilder::ProgramBuilder(cl::Context context, const Device& device, const Config& config,
                               Log log)
    : context_(std::move(context)),
      device_(device.handle->device),
      identity_(device.identity()),
      options_(build_options(device_, config)),
      cache_(config, Cache::programs),
      log_(std::move(log)),
      prints_source_(config.print_source),
      rebuilds_(config.delete_program_cache) {}

cl::Program ProgramBuilder::build(const std::string& source) {
  if (prints_source_) log_.print(source);
  if (const auto binary = cache_.find(key_of(source))) {
    try {
      cl::Program program(context_, {device_},
                          cl::Program::Binaries{{binary->begin(), binary->end()}});
      program.build(options_.c_str());
      return program;
    } catch (const cl::Error&) {
      // The driver no longer takes it. A build from source replaces it.
    }
  }

  // A source that is new to the driver gets past the driver's own cache.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  cl::Program program(
      context_, rebuilds_ ? fmt::format("{}\ntypedef int built_at_{};\n", source, now) : source);
  const auto compiler_log = [&] { return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_); };
  try {
    program.build(options_.c_str());
  } catch (const cl::Error& error) {
    throw Error(
        fmt::format("the OpenCL compiler of {} failed with {}; the print-source switch shows the "
                    "program. Its log:\n{}",
                    device_.getInfo<CL_DEVICE_NAME>(), status_name(error.err()), compiler_log()));
  }
  if (rebuilds_) log_.print("built a program; the compiler's log:\n" + compiler_log());
  return new_programs_[key_of(source)] = program;
}

cl::Program ProgramBuilder::build_users(const std::string& preamble,
                                        const GpuKernel& kernel) const {
  std::string name = kernel.file_name;
  std::ranges::replace_if(
      name, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
  const std::string head = fmt::format("{}#line 1 \"{}\"\n", preamble, name);
  const std::string source = head + kernel.source + '\n';
  if (prints_source_) log_.print(source);
  cl::Program program(context_, source);
  try {
    program.build((options_ + " -cl-kernel-arg-info").c_str());
  } catch (const cl::Error&) {
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
    throw InputError(fmt::format("{} does not compile for {}:\n{}", name,
                                 device_.getInfo<CL_DEVICE_NAME>(),
                                 with_own_lines(log, name, std::ranges::count(head, '\n'))));
  }
  return program;
}

ProgramBuilder::~ProgramBuilder() {
  for (const auto& [key, program] : new_programs_) {
    try {
      const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
      if (!binary.empty()) cache_.store(key, std::string(binary.begin(), binary.end()));
    } catch (const std::exception&) {
      // Some drivers have no binary to give. The next run builds again.
    }
  }
}

}  // namespace pinion::opencl
