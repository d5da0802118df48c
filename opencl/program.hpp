#pragma once

#include <string>

#include "core/support/log.hpp"
#include "opencl/api.hpp"
#include "opencl/cache.hpp"

namespace pinion::opencl {

/// Builds programs for one device, through the program cache.
class ProgramBuilder {
 public:
  ProgramBuilder(cl::Context context, const Device& device, const Config& config, Log log);

  struct Built {
    cl::Program program;
    bool was_cached;
  };

  /// A failure's message has the compiler's log.
  Built build(const std::string& source) const;
  /// Adds a program to the cache. PoCL makes machine code at a kernel's first launch, and its
  /// binary holds what it has made by then, so this comes after that launch.
  void remember(const std::string& source, const cl::Program& program) const;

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
};

}  // namespace pinion::opencl
