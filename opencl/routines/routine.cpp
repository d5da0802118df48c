#include "opencl/routines/routine.hpp"

#include "core/fields/planes.hpp"
#include "opencl/queue/buffers.hpp"

namespace pinion::opencl {

std::string real_definition(Precision precision) {
  if (precision == Precision::f32) return "typedef float real;\n";
  return "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double real;\n";
}

cl::Program BuildContext::build(const std::string& source) const {
  return builder.build("#pragma OPENCL FP_CONTRACT OFF\n" + real_definition(target.precision) +
                       source);
}

BufferList BuildContext::scratch(const std::vector<FieldType>& fields) const {
  BufferList buffers;
  for (const FieldType& type : fields) {
    const auto bytes = static_cast<std::size_t>(target.buffer_bytes(plane_shape(type)));
    for (std::size_t plane = 0; plane < plane_count(type); ++plane)
      fill_with_zeros(queue, buffers.emplace_back(context, CL_MEM_READ_WRITE, bytes), bytes);
  }
  return buffers;
}

void BuildContext::warm_up(Routine& routine, const ir::Call& call) const {
  const BufferList inputs = scratch(call.inputs);
  const BufferList outputs = scratch(call.outputs);
  routine.enqueue(queue, inputs, outputs);
  queue.finish();
}

std::unique_ptr<Routine> make_routine(const ir::Call& call, const BuildContext& build_context) {
  return std::visit(
      [&]<class What>(const What& what) -> std::unique_ptr<Routine> {
        if constexpr (std::is_same_v<What, ir::HostFunction> || std::is_same_v<What, ir::Loop> ||
                      std::is_same_v<What, ir::GradientRule>) {
          throw Error(call.name + " has no routine on the device");
        } else {
          return make_routine(what, call, build_context);
        }
      },
      call.what);
}

void Dispatch::enqueue(const cl::CommandQueue& queue, const BufferList& buffers,
                       std::initializer_list<cl_long> numbers) {
  cl_uint argument = 0;
  for (const cl::Buffer& buffer : buffers) kernel.setArg(argument++, buffer);
  for (const cl_long number : numbers) kernel.setArg(argument++, number);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
}

Dispatch dispatch_over(const cl::Kernel& kernel, const cl::Device& device, std::int64_t count,
                       std::int64_t max_items) {
  const std::int64_t items = std::min(max_items, group_limit(kernel, device));
  return {kernel,
          {static_cast<std::size_t>(round_up(count, items))},
          {static_cast<std::size_t>(items)}};
}

BufferList concatenated(BufferList first, const BufferList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace pinion::opencl
