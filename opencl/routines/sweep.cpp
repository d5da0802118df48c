// The routine that runs a sweep as one kernel.
#include "opencl/generator/sweep_writer.hpp"
#include "opencl/routines/routine.hpp"

namespace pinion::opencl {
namespace {

class SweepRoutine final : public Routine {
 public:
  SweepRoutine(const ir::Call& call, const BuildContext& build_context) {
    const optimizer::Target& target = build_context.target;
    SweepSource source;
    // A kernel that needs many registers may allow only a smaller group.
    for (std::int64_t items = target.max_group_items;; items = source.group_items / 2) {
      source = write_sweep(call, target, items);
      dispatch_.kernel = cl::Kernel(build_context.builder.build(source.text), "sweep");
      if (source.group_items <= group_limit(dispatch_.kernel, build_context.device)) break;
    }
    dispatch_.global = {static_cast<std::size_t>(source.groups * source.group_items)};
    dispatch_.local = {static_cast<std::size_t>(source.group_items)};
    for (const std::size_t output : source.copied) {
      const std::uint32_t operand = std::get<ir::Sweep>(call.what).writes[output].operand;
      copies_.push_back(
          {operand, output,
           static_cast<std::size_t>(target.buffer_bytes(call.inputs[operand].shape))});
    }
  }

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    for (const auto& [input, output, bytes] : copies_)
      queue.enqueueCopyBuffer(inputs[input], outputs[output], 0, 0, bytes);
    dispatch_.enqueue(queue, concatenated(inputs, outputs), {0});
  }

 private:
  struct Copy {
    std::size_t input;
    std::size_t output;
    std::size_t bytes;
  };

  Dispatch dispatch_;
  std::vector<Copy> copies_;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ir::Sweep& /*what*/, const ir::Call& call,
                                      const BuildContext& build_context) {
  auto routine = std::make_unique<SweepRoutine>(call, build_context);
  build_context.warm_up(*routine, call);
  return routine;
}

}  // namespace pinion::opencl
