#pragma once

#include "allocation/span.hpp"
#include "opencl/device/api.hpp"

namespace pinion::opencl {

/// Turns OpenCL events into timed spans. It never waits for an event.
class EventTimer {
 public:
  /// A span whose times are not yet known.
  struct Pending {
    Span span;
    cl::Event event;
    /// If this event is set, the span starts when it ends, rather than when `event` starts.
    cl::Event before{};
  };

  /// Measures the offset between the device's clock and the host's. It blocks, and the queue must
  /// be idle.
  explicit EventTimer(const cl::CommandQueue& queue);

  void add(Pending pending) { pending_.push_back(std::move(pending)); }
  std::vector<Pending> take_pending() { return std::exchange(pending_, {}); }

  /// Returns the spans with their times filled in. All of their events must have ended.
  Spans read(std::vector<Pending> all) const;

 private:
  cl_ulong device_origin_ = 0;
  double host_origin_ = 0;
  std::vector<Pending> pending_;
};

}  // namespace pinion::opencl
