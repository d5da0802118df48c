#pragma once

#include <map>

#include "allocation/executor.hpp"
#include "opencl/device/program.hpp"
#include "opencl/queue/pinned_memory.hpp"
#include "opencl/queue/queues.hpp"

namespace pinion::opencl {

/// Carries fields between the device and host functions: CPU kernels, sensors and actuators. Each
/// slot has its own pinned host memory and device buffer, so large copies can run on separate
/// queues while kernels run.
class Channels {
 public:
  /// Allocates the slots and builds the conversion kernels. It blocks.
  Channels(const cl::Context& context, const cl::Device& device, Queues& queues,
           const optimizer::KernelCircuit& circuit, ProgramBuilder& builder);

  ChannelMemory memory() const;
  void enqueue(const Transfer& transfer, const std::vector<cl::Buffer>& planes);
  /// Ends a batch, and replaces `end` with an event that also waits for the batch's downloads.
  void close(cl::Event& end);
  /// Returns the queue for large downloads. Every transfer ends on it or on the compute queue.
  const cl::CommandQueue& download_queue() const { return download_queue_; }

 private:
  struct Slot {
    std::shared_ptr<PinnedMemory> host;
    cl::Buffer device;
  };

  /// One channel's slots, and the kernel that converts between a slot and the field's planes.
  struct ChannelBuffers {
    bool is_inbound;
    cl::Kernel kernel;
    cl::NDRange global;
    cl::NDRange local;
    std::vector<Slot> slots{};
  };

  /// Launches a channel's conversion kernel. Unless `is_live`, the launch is only a warm-up.
  void convert(ChannelBuffers& buffers, const cl::Buffer& encoded,
               const std::vector<cl::Buffer>& planes, bool is_live,
               const std::vector<cl::Event>* after, cl::Event* done);

  EventTimer* timer_;
  cl::CommandQueue compute_queue_;
  cl::CommandQueue upload_queue_;
  cl::CommandQueue download_queue_;
  std::vector<ChannelBuffers> channels_;
  bool has_downloads_ = false;
};

}  // namespace pinion::opencl
