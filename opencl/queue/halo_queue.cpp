#include "opencl/queue/halo_queue.hpp"

#include <algorithm>
#include <utility>

namespace pinion::opencl {

HaloQueue::HaloQueue(const cl::Context& context, const cl::Device& device, Queues& queues)
    : compute_queue_(queues.in_order()),
      queue_(context, device, compute_queue_.getInfo<CL_QUEUE_PROPERTIES>()),
      timer_(queues.timer()) {}

Events HaloQueue::enqueue_marker() const {
  Events marker(1);
  compute_queue_.enqueueMarkerWithWaitList(nullptr, marker.data());
  // Another queue may wait only for what has been flushed.
  compute_queue_.flush();
  return marker;
}

void HaloQueue::record_copy(const char* label, const cl::Event& copy) {
  unawaited_copy_ = {copy};
  batch_has_copies_ = true;
  if (timer_ != nullptr) timer_->add({{"halo queue", label}, copy});
}

void HaloQueue::download(const BufferBox& from, std::byte* to) {
  const bool is_first = before_downloads_.empty();
  if (is_first) before_downloads_ = enqueue_marker();
  cl::Event copy;
  enqueue_read(queue_, from, to, is_first ? &before_downloads_ : nullptr, &copy);
  being_read_.insert(from.buffer());
  record_copy("download", copy);
}

void HaloQueue::upload(const BufferBox& to, const std::byte* from) {
  cl::Event copy;
  enqueue_write(queue_, to, from, &before_interior_, &copy);
  record_copy("upload", copy);
}

void HaloQueue::open_for_uploads(const std::vector<cl::Buffer>& written) {
  const bool clashes = std::ranges::any_of(
      written, [&](const cl::Buffer& one) { return being_read_.contains(one()); });
  if (clashes || is_open_for_uploads()) join();
  before_interior_ =
      before_downloads_.empty() ? enqueue_marker() : std::exchange(before_downloads_, {});
}

void HaloQueue::join() {
  before_interior_.clear();
  before_downloads_.clear();
  being_read_.clear();
  if (unawaited_copy_.empty()) return;
  queue_.flush();
  compute_queue_.enqueueBarrierWithWaitList(&unawaited_copy_);
  unawaited_copy_.clear();
}

void HaloQueue::close(cl::Event& end) {
  if (!std::exchange(batch_has_copies_, false)) return;
  const Events computed{end};
  queue_.enqueueMarkerWithWaitList(&computed, &end);
  queue_.flush();
}

}  // namespace pinion::opencl
