// The device's side of the calls in a plan.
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
  /// It leaves the inputs as they are. The queue must run in order.
  virtual void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
                       const BufferList& outputs) = 0;
};

/// What routines are made with. Making one blocks.
struct BuildContext {
  const cl::Context& context;
  const cl::Device& device;
  /// For trying them out.
  const cl::CommandQueue& queue;
  ProgramBuilder& builder;
  const optimizer::Target& target;
  const Log& log;

  /// Builds source in which `real` is the circuit's type of number.
  cl::Program build(const std::string& source) const;
  /// Zeros, for the planes of these fields.
  BufferList scratch(const std::vector<FieldType>& fields) const;
  /// Runs a routine once, since drivers and libraries compile at the first launch.
  void warm_up(Routine& routine, const ir::Call& call) const;
};

std::string real_definition(Precision precision);

/// For any call but a CPU kernel.
std::unique_ptr<Routine> make_routine(const ir::Call& call, const BuildContext& build_context);

// One for each kind of call.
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

/// A kernel with its work sizes.
struct Dispatch {
  cl::Kernel kernel{};
  cl::NDRange global{};
  cl::NDRange local{};

  /// Its arguments are the buffers, and then the numbers.
  void enqueue(const cl::CommandQueue& queue, const BufferList& buffers,
               std::initializer_list<cl_long> numbers = {});
};

BufferList both(BufferList first, const BufferList& second);

}  // namespace pinion::opencl
