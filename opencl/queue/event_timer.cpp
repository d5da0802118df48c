#include "opencl/queue/event_timer.hpp"

namespace pinion::opencl {

EventTimer::EventTimer(const cl::CommandQueue& queue) {
  cl::Event marker;
  queue.enqueueMarkerWithWaitList(nullptr, &marker);
  marker.wait();
  host_origin_ = clock_seconds();
  device_origin_ = marker.getProfilingInfo<CL_PROFILING_COMMAND_END>();
}

Spans EventTimer::read(std::vector<Pending> all) const {
  const auto on_host = [&](cl_ulong nanoseconds) {
    return host_origin_ +
           1e-9 * static_cast<double>(static_cast<cl_long>(nanoseconds - device_origin_));
  };
  Spans spans;
  for (auto& [span, event, before] : all) {
    span.start =
        on_host(before() != nullptr ? before.getProfilingInfo<CL_PROFILING_COMMAND_END>()
                                    : event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
    span.end = std::max(span.start, on_host(event.getProfilingInfo<CL_PROFILING_COMMAND_END>()));
    spans.push_back(std::move(span));
  }
  return spans;
}

}  // namespace pinion::opencl
