#include "opencl/queue/channels.hpp"

#include <set>
#include <utility>

#include "core/fields/planes.hpp"
#include "opencl/generator/channel_writer.hpp"
#include "opencl/generator/dialect.hpp"
#include "opencl/generator/preamble.hpp"

namespace pinion::opencl {
namespace {

/// Builds a kernel for each channel, with groups no larger than those kernels allow.
std::pair<std::vector<ChannelKernel>, cl::Program> build_conversions(
    const std::vector<optimizer::Channel>& channels, optimizer::Target target,
    ProgramBuilder& builder, const cl::Device& device) {
  std::vector<ChannelKernel> kernels;
  std::set<std::string> names;
  std::string source;
  for (const optimizer::Channel& channel : channels) {
    kernels.push_back(write_channel_kernel(channel, kernels.size(), target));
    if (names.insert(kernels.back().name).second) source += '\n' + kernels.back().source;
  }
  const cl::Program program = builder.build(preamble(target, source) + source);
  for (const ChannelKernel& kernel : kernels) {
    const std::int64_t limit = group_limit(cl::Kernel(program, kernel.name.c_str()), device);
    if (static_cast<std::int64_t>(kernel.group_size) <= limit) continue;
    target.max_group_items = limit;
    return build_conversions(channels, target, builder, device);
  }
  return {kernels, program};
}

}  // namespace

Channels::Channels(const cl::Context& context, const cl::Device& device, Queues& queues,
                   const optimizer::KernelCircuit& circuit, ProgramBuilder& builder)
    : timer_(queues.timer()),
      compute_queue_(queues.in_order()),
      upload_queue_(context, device, compute_queue_.getInfo<CL_QUEUE_PROPERTIES>()),
      download_queue_(context, device, compute_queue_.getInfo<CL_QUEUE_PROPERTIES>()) {
  const auto [kernels, program] =
      build_conversions(circuit.channels, circuit.target, builder, device);
  std::set<std::string> warmed_up;
  const cl::CommandQueue mapping_queue(context, device);
  const cl::Buffer any(context, CL_MEM_READ_WRITE, 64);
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    const optimizer::Channel& channel = circuit.channels[k];
    const auto& [name, text, items, groups] = kernels[k];
    ChannelBuffers& buffers = channels_.emplace_back(ChannelBuffers{
        channel.is_inbound, cl::Kernel(program, name.c_str()), {groups * items}, {items}});
    const std::size_t bytes = encoded_bytes(channel.type, channel.encoding);
    while (buffers.slots.size() < channel.slots) {
      buffers.slots.push_back({std::make_shared<PinnedMemory>(context, mapping_queue, bytes),
                               cl::Buffer(context, CL_MEM_READ_WRITE, bytes)});
      std::fill_n(buffers.slots.back().host->data(), bytes, std::byte{});
    }
    if (warmed_up.insert(name).second)
      convert(buffers, buffers.slots[0].device, {plane_count(channel.type), any}, false, nullptr,
              nullptr);
  }
  compute_queue_.finish();
}

ChannelMemory Channels::memory() const {
  ChannelMemory all;
  for (const ChannelBuffers& buffers : channels_) {
    all.emplace_back();
    for (const Slot& slot : buffers.slots) all.back().emplace_back(slot.host, slot.host->data());
  }
  return all;
}

void Channels::convert(ChannelBuffers& buffers, const cl::Buffer& encoded,
                       const std::vector<cl::Buffer>& planes, bool is_live,
                       const std::vector<cl::Event>* after, cl::Event* done) {
  cl_uint argument = 0;
  buffers.kernel.setArg(argument++, encoded);
  for (const cl::Buffer& plane : planes) buffers.kernel.setArg(argument++, plane);
  buffers.kernel.setArg(argument, static_cast<cl_int>(is_live));
  compute_queue_.enqueueNDRangeKernel(buffers.kernel, cl::NullRange, buffers.global, buffers.local,
                                      after, done);
}

void Channels::enqueue(const Transfer& transfer, const std::vector<cl::Buffer>& planes) {
  // Below this size, synchronizing two queues costs more than overlapping the copy would save.
  constexpr std::size_t min_overlapped = 128 << 10;
  ChannelBuffers& buffers = channels_[transfer.channel];
  const auto& [host, device] = buffers.slots[transfer.slot];
  const bool overlaps = host->size() >= min_overlapped;
  // An event costs time, so one is created only if it will be used.
  Events first(overlaps || timer_ != nullptr ? 1 : 0);
  cl::Event second;
  cl::Event* const first_done = first.empty() ? nullptr : first.data();
  cl::Event* const second_done = timer_ != nullptr ? &second : nullptr;
  if (buffers.is_inbound) {
    const cl::CommandQueue& queue = overlaps ? upload_queue_ : compute_queue_;
    queue.enqueueWriteBuffer(device, CL_FALSE, 0, host->size(), host->data(), nullptr, first_done);
    if (overlaps) queue.flush();
    convert(buffers, device, planes, true, &first, second_done);
  } else {
    convert(buffers, device, planes, true, nullptr, first_done);
    (overlaps ? download_queue_ : compute_queue_)
        .enqueueReadBuffer(device, CL_FALSE, 0, host->size(), host->data(), &first, second_done);
    has_downloads_ = has_downloads_ || overlaps;
  }
  if (timer_ == nullptr) return;
  const std::string copy = buffers.is_inbound ? "upload" : "download";
  timer_->add({{overlaps ? copy + " queue" : Queues::in_order_track, copy},
               buffers.is_inbound ? first[0] : second});
  timer_->add({{Queues::in_order_track, "convert"}, buffers.is_inbound ? second : first[0]});
}

void Channels::close(cl::Event& end) {
  if (!std::exchange(has_downloads_, false)) return;
  const std::vector computed{end};
  download_queue_.enqueueMarkerWithWaitList(&computed, &end);
  download_queue_.flush();
}

}  // namespace pinion::opencl
