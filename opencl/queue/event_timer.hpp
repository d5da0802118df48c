#pragma once

#include "allocation/span.hpp"
#include "opencl/device/api.hpp"

namespace pinion::opencl {

/// Makes spans of OpenCL events. It never waits for one.
class EventTimer {
 public:
  /// A span whose times are not yet known.
  struct Pending {
    Span span;
    cl::Event event;
    /// If given, the span starts where this ends.
    cl::Event before{};
  };

  /// Sets the device's clock against the host's, and so blocks. The queue must be idle.
  explicit EventTimer(const cl::CommandQueue& queue);

  void add(Pending pending) { pending_.push_back(std::move(pending)); }
  std::vector<Pending> take_pending() { return std::exchange(pending_, {}); }

  /// Their events must have ended.
  Spans read(std::vector<Pending> all) const;

 private:
  cl_ulong device_origin_ = 0;
  double host_origin_ = 0;
  std::vector<Pending> pending_;
};

}  // namespace pinion::opencl
