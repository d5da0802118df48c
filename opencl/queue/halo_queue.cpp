#include "opencl/queue/halo_queue.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace pinion::opencl {

HaloQueue::HaloQueue(const cl::Context& context, const cl::Device& device, Queues& queues)
    : context_(context),
      mapping_queue_(context, device),
      compute_queue_(queues.in_order()),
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

std::shared_ptr<PinnedMemory> HaloQueue::unused_memory(std::size_t bytes) {
  const auto found = std::ranges::find_if(
      memory_, [&](const auto& one) { return one.use_count() == 1 && one->size() == bytes; });
  // The memory's last reader may have been another thread.
  std::atomic_thread_fence(std::memory_order_acquire);
  return found != memory_.end() ? *found
                                : memory_.emplace_back(std::make_shared<PinnedMemory>(
                                      context_, mapping_queue_, bytes));
}

std::shared_ptr<PinnedMemory> HaloQueue::download(const cl::Buffer& from,
                                                  const cl_buffer_region& region) {
  std::shared_ptr<PinnedMemory> to = unused_memory(region.size);
  const bool is_first = before_downloads_.empty();
  if (is_first) before_downloads_ = enqueue_marker();
  cl::Event copy;
  queue_.enqueueReadBuffer(from, CL_FALSE, region.origin, region.size, to->data(),
                           is_first ? &before_downloads_ : nullptr, &copy);
  being_read_.insert(from());
  record_copy("download", copy);
  return to;
}

void HaloQueue::upload(const cl::Buffer& to, const cl_buffer_region& region,
                       const std::byte* from) {
  cl::Event copy;
  queue_.enqueueWriteBuffer(to, CL_FALSE, region.origin, region.size, from, &before_interior_,
                            &copy);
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
