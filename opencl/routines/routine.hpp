// Routines carry out a plan's calls on the device, such as transforms, sorts and user kernels.
#pragma once

#include <memory>
#include <vector>

#include "core/ir/call.hpp"
#include "opencl/device/program.hpp"

namespace pinion::opencl {

using BufferList = std::vector<cl::Buffer>;

class Routine {
 public:
  virtual ~Routine() = default;
  /// Enqueues the call, which does not change its inputs. The queue must run in order.
  virtual void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
                       const BufferList& outputs) = 0;
};

/// The objects needed to build routines and kernels. Building blocks the calling thread.
struct BuildContext {
  const cl::Context& context;
  const cl::Device& device;
  /// The queue for warm-up launches and self-tests.
  const cl::CommandQueue& queue;
  ProgramBuilder& builder;
  const optimizer::Target& target;
  const Log& log;

  /// Builds source in which `real` is the circuit's type of number.
  cl::Program build(const std::string& source) const;
  /// Returns a buffer of zeros for each plane of these fields.
  BufferList scratch(const std::vector<FieldType>& fields) const;
  /// Runs a routine once, since drivers and libraries compile at the first launch.
  void warm_up(Routine& routine, const ir::Call& call) const;
};

/// Returns the OpenCL C that defines the type `real`.
std::string real_definition(Precision precision);

/// Builds the routine for any call but a CPU kernel or a loop.
std::unique_ptr<Routine> make_routine(const ir::Call& call, const BuildContext& build_context);

// These overloads build the routine for each kind of call.
std::unique_ptr<Routine> make_routine(const ir::UserKernel& what, const ir::Call& call,
                                      const BuildContext& build_context);
std::unique_ptr<Routine> make_routine(const ir::Fourier& what, const ir::Call& call,
                                      const BuildContext& build_context);
std::unique_ptr<Routine> make_routine(const ir::MatrixProduct& what, const ir::Call& call,
                                      const BuildContext& build_context);
std::unique_ptr<Routine> make_routine(const ir::Median& what, const ir::Call& call,
                                      const BuildContext& build_context);
std::unique_ptr<Routine> make_routine(const ir::Accumulate& what, const ir::Call& call,
                                      const BuildContext& build_context);
std::unique_ptr<Routine> make_routine(const ir::FrameSum& what, const ir::Call& call,
                                      const BuildContext& build_context);
std::unique_ptr<Routine> make_routine(const ir::Sweep& what, const ir::Call& call,
                                      const BuildContext& build_context);

/// A kernel with its work sizes.
struct Dispatch {
  cl::Kernel kernel{};
  cl::NDRange global{};
  cl::NDRange local{};

  /// Launches the kernel, with the buffers and then the numbers as its arguments.
  void enqueue(const cl::CommandQueue& queue, const BufferList& buffers,
               std::initializer_list<cl_long> numbers = {});
};

/// Returns a dispatch with at least `count` work-items, in groups as large as the kernel allows, up
/// to `max_items`.
Dispatch dispatch_over(const cl::Kernel& kernel, const cl::Device& device, std::int64_t count,
                       std::int64_t max_items);

BufferList concatenated(BufferList first, const BufferList& second);

}  // namespace pinion::opencl
