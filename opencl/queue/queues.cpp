#include "opencl/queue/queues.hpp"

#include <algorithm>

namespace pinion::opencl {

Queues::Queues(const cl::Context& context, const cl::Device& device, bool is_out_of_order,
               bool is_timed) {
  const cl_command_queue_properties timing = is_timed ? CL_QUEUE_PROFILING_ENABLE : 0;
  in_order_ = cl::CommandQueue(context, device, timing);
  if (is_out_of_order)
    out_of_order_ =
        cl::CommandQueue(context, device, timing | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  if (is_timed) timer_.emplace(in_order_);
}

cl::Event Queues::enqueue_marker() const {
  cl::Event marker;
  in_order_.enqueueMarkerWithWaitList(nullptr, &marker);
  // Another queue may wait only for what has been flushed.
  if (is_out_of_order()) in_order_.flush();
  return marker;
}

Events Queues::prerequisites_of(const optimizer::Task& task) {
  Events waits;
  if (!is_out_of_order()) return waits;
  const auto is_awaited = [&](const cl::Event& event) {
    return std::ranges::any_of(waits, [&](const cl::Event& one) { return one() == event(); });
  };
  for (optimizer::RegisterId id : task.reads) {
    for (auto [writer, end] = writers_.equal_range(id); writer != end; ++writer) {
      if (!is_awaited(writer->second)) waits.push_back(writer->second);
    }
  }
  // A task that waits for another task of its own phase is already behind the fence.
  if (waits.empty() && fence_.empty()) fence_ = {enqueue_marker()};
  if (waits.empty()) waits = fence_;
  std::erase_if(unawaited_, is_awaited);
  return waits;
}

void Queues::record_writer(const optimizer::Task& task, const cl::Event& done) {
  if (!is_out_of_order()) return;
  for (optimizer::RegisterId id : task.writes) writers_.emplace(id, done);
  unawaited_.push_back(done);
}

void Queues::wait_in_order(const Events& waits) const {
  if (waits.empty()) return;
  out_of_order_.flush();
  in_order_.enqueueBarrierWithWaitList(&waits);
}

void Queues::end_phase() {
  fence_ = unawaited_;
  writers_.clear();
}

void Queues::join() {
  wait_in_order(std::exchange(unawaited_, {}));
  end_phase();
}

void Queues::abandon() {
  try {
    join();
  } catch (const cl::Error&) {
    // The driver retains the buffers of enqueued commands, so those commands can be left to it.
  }
}

}  // namespace pinion::opencl
