#pragma once

#include <map>

#include "allocation/executor.hpp"
#include "opencl/device/program.hpp"
#include "opencl/queue/queues.hpp"
#include "opencl/queue/transfers.hpp"

namespace pinion::opencl {

/// The ways between the host's functions and the device. Each slot is pinned host memory and a
/// buffer of its own, so large copies run on their own queues while kernels do.
class Channels {
 public:
  /// Allocates and builds, and so blocks.
  Channels(const cl::Context& context, const cl::Device& device, Queues& queues,
           const optimizer::KernelCircuit& circuit, ProgramBuilder& builder);

  ChannelMemory memory() const;
  void enqueue(const Transfer& transfer, const std::vector<cl::Buffer>& planes);
  /// Ends a batch: `end` becomes an event that also follows its downloads.
  void close(cl::Event& end);
  /// Every transfer ends on this queue or on the compute queue.
  const cl::CommandQueue& download_queue() const { return download_queue_; }

 private:
  struct Slot {
    std::shared_ptr<PinnedMemory> host;
    cl::Buffer device;
  };

  struct Way {
    bool is_inbound;
    cl::Kernel kernel;
    cl::NDRange global;
    cl::NDRange local;
    std::vector<Slot> slots{};
  };

  void convert(Way& way, const cl::Buffer& encoded, const std::vector<cl::Buffer>& planes,
               bool is_live, const std::vector<cl::Event>* after, cl::Event* done);

  EventTimer* timer_;
  cl::CommandQueue compute_queue_;
  cl::CommandQueue upload_queue_;
  cl::CommandQueue download_queue_;
  std::vector<Way> ways_;
  bool has_downloads_ = false;
};

}  // namespace pinion::opencl
