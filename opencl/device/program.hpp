#pragma once

#include <map>
#include <pinion/gpu_operator.hpp>
#include <string>

#include "core/support/log.hpp"
#include "opencl/device/api.hpp"
#include "opencl/device/cache.hpp"

namespace pinion::opencl {

/// Builds programs for one device, through the program cache.
class ProgramBuilder {
 public:
  ProgramBuilder(cl::Context context, Device device, Config config, Log log);
  /// Adds the new programs to the cache. PoCL compiles a program again to give its binary, which
  /// would delay the first step if it came any earlier.
  ~ProgramBuilder();
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  /// `kernel` names the only one in the source, if that has an entry in the device config. A
  /// failure's message has the compiler's log.
  cl::Program build(const std::string& source, const std::string& kernel = {});

  /// The same for a user's source, whose failure is an InputError. It is left to the driver's
  /// cache, because a binary forgets the types of arguments.
  cl::Program build_users(const std::string& preamble, const GpuKernel& kernel) const;

  const DeviceSettings& settings() const { return device_.settings; }

 private:
  const cl::Device& handle() const { return device_.handle->device; }
  bool shows_log(const KernelSettings& settings) const;
  std::string options_for(const KernelSettings& settings) const;
  std::optional<cl::Program> recall(const std::string& key, const std::string& options) const;
  cl::Program compile(const std::string& source, const std::string& options) const;

  cl::Context context_;
  Device device_;
  Config config_;
  Log log_;
  Cache cache_{config_, Cache::programs};
  /// Those that the cache lacks, by key.
  std::map<std::string, cl::Program> new_programs_;
};

/// The source to build for a kernel, once its settings have had that written to a file, or read
/// from there.
std::string exchange_source(const std::string& source, const std::string& kernel,
                            const KernelSettings& settings);

/// Builds a user's program, and returns the log. Throws an InputError that has it. The program has
/// `lines_before` ahead of the user's own.
std::string compile_users(cl::Program& program, const cl::Device& device,
                          const std::string& options, const std::string& file_name,
                          std::int64_t lines_before = 0);

/// Throws, with a suggestion, if the program has none of that name.
cl::Kernel find_kernel(cl::Program program, const std::string& name, const std::string& file_name);

std::string describe_build(const std::string& subject, const cl::Device& device,
                           const std::string& options, const std::string& log);

}  // namespace pinion::opencl
