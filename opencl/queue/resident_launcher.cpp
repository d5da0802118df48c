#include "opencl/queue/resident_launcher.hpp"

#include <array>

#include "opencl/generator/resident_writer.hpp"

namespace pinion::opencl {

ResidentLauncher::ResidentLauncher(const cl::Program& program, const allocation::Plan& plan,
                                   allocation::PhaseId phase,
                                   const optimizer::ResidentKernel& kernel)
    : kernel_(kernel),
      layout_(lay_out_resident(plan, phase, kernel)),
      built_(program, resident_entry_point(plan.circuit.phases[phase], kernel).c_str()) {
  std::array<cl_uint, 2 * counter_words> zeros{};
  counters_ = cl::Buffer(program.getInfo<CL_PROGRAM_CONTEXT>(),
                         CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros.data());
  report_to(counters_, 0);
}

void ResidentLauncher::report_to(const cl::Buffer& failures, cl_long time) {
  if (!layout_.may_fail) return;
  const auto last = built_.getInfo<CL_KERNEL_NUM_ARGS>() - 1;
  built_.setArg(last - 1, failures);
  built_.setArg(last, time);
}

void ResidentLauncher::launch(const cl::CommandQueue& queue, cl_long time, std::int64_t repeats,
                              const BufferOffset& samples) {
  auto argument = static_cast<cl_uint>(layout_.arguments.size());
  built_.setArg(argument++, samples.buffer() != nullptr ? samples.buffer : counters_);
  built_.setArg(argument++, static_cast<cl_long>(samples.offset));
  built_.setArg(argument++, counters_);
  built_.setArg(argument++, set_);
  built_.setArg(argument++, time);
  built_.setArg(argument, static_cast<cl_int>(repeats));
  const auto items = static_cast<std::size_t>(kernel_.group_items);
  queue.enqueueNDRangeKernel(built_, cl::NullRange,
                             {static_cast<std::size_t>(kernel_.groups) * items}, {items});
  set_ = 1 - set_;
}

}  // namespace pinion::opencl
