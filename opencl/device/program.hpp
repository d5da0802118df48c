// Compiles OpenCL C, both generated and written by users.
#pragma once

#include <map>
#include <pinion/gpu_operator.hpp>
#include <string>

#include "core/support/log.hpp"
#include "opencl/device/api.hpp"
#include "opencl/device/cache.hpp"
#include "opencl/device/device.hpp"

namespace pinion::opencl {

/// Builds programs for one device, through the program cache.
class ProgramBuilder {
 public:
  ProgramBuilder(cl::Context context, Device device, Config config, Log log);
  /// Adds new programs to the cache. Doing this any earlier would delay the first step.
  ~ProgramBuilder();
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  /// Builds generated source. If the source has a single kernel with an entry in the device config,
  /// `kernel` names it. A failure's message includes the compiler's log.
  cl::Program build(const std::string& source, const std::string& kernel = {});

  /// Builds a user's source, and throws an InputError if it does not compile. Caching is left to
  /// the driver, because a program loaded from a binary loses the types of its arguments.
  cl::Program build_user_kernel(const std::string& preamble, const GpuKernel& kernel) const;

  const DeviceSettings& settings() const { return device_.settings; }

 private:
  const cl::Device& handle() const { return device_.handle->device; }
  bool shows_log(const KernelSettings& settings) const;
  std::string options_for(const KernelSettings& settings) const;
  std::optional<cl::Program> load_cached(const std::string& key, const std::string& options) const;
  cl::Program compile(const std::string& source, const std::string& options) const;

  cl::Context context_;
  Device device_;
  Config config_;
  Log log_;
  Cache cache_{config_, Cache::programs};
  /// The programs that were compiled from source and are not yet in the cache, by key.
  std::map<std::string, cl::Program> new_programs_;
};

/// Applies a kernel's `WRITE_SOURCE` and `REUSE_SOURCE` settings, which write the source to a file
/// or read it from there. Returns the source to build.
std::string write_or_reuse_source(const std::string& source, const std::string& kernel,
                                  const KernelSettings& settings);

/// Builds a user's program and returns the log, or throws an InputError that includes the log.
/// `lines_before` counts the lines that precede the user's own source.
std::string compile_user_program(cl::Program& program, const cl::Device& device,
                                 const std::string& options, const std::string& file_name,
                                 std::int64_t lines_before = 0);

/// Returns the program's kernel of that name. Throws, with a suggestion, if there is none.
cl::Kernel find_kernel(cl::Program program, const std::string& name, const std::string& file_name);

std::string describe_build(const std::string& subject, const cl::Device& device,
                           const std::string& options, const std::string& log);

}  // namespace pinion::opencl
