#pragma once

#include <map>
#include <pinion/gpu_operator.hpp>
#include <string>

#include "core/support/log.hpp"
#include "opencl/api.hpp"
#include "opencl/cache.hpp"

namespace pinion::opencl {

/// Builds programs for one device, through the program cache.
class ProgramBuilder {
 public:
  ProgramBuilder(cl::Context context, const Device& device, const Config& config, Log log);

  /// Adds the new programs to the cache. PoCL compiles a program again to give its binary, which
  /// would delay the first step if it came any earlier.
  ~ProgramBuilder();
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  /// A failure's message has the compiler's log.
  cl::Program build(const std::string& source);
  /// The same for a user's source, whose failure is an InputError. It is left to the driver's
  /// cache, because a binary forgets the types of arguments.
  cl::Program build_users(const std::string& preamble, const GpuKernel& kernel) const;

 private:
  std::string key_of(const std::string& source) const {
    return identity_ + options_ + '\n' + source;
  }

  cl::Context context_;
  cl::Device device_;
  std::string identity_;
  std::string options_;
  Cache cache_;
  Log log_;
  bool prints_source_;
  bool rebuilds_;
  /// Those that the cache lacks, by key.
  std::map<std::string, cl::Program> new_programs_;
};

}  // namespace pinion::opencl
