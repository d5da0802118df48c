#include "actors/device/interpreter_executor.hpp"

#include "allocation/blocking_executor.hpp"
#include "core/fields/planes.hpp"
#include "core/interpreter/evaluate.hpp"

namespace pinion::actors {
namespace {

using interpreter::Values;
using optimizer::Task;

/// Holds the values of a plan's registers, and runs batches on them.
class InterpreterState final : public BlockingExecutor {
 public:
  InterpreterState(std::shared_ptr<const Plan> plan, unsigned threads, bool is_timed)
      : plan_(std::move(plan)), circuit_(plan_->circuit), threads_(threads), is_timed_(is_timed) {}

  Spans prepare(const std::vector<PhaseId>& /*phases*/) override { return {}; }
  ChannelMemory channel_memory() const override { return memory_; }

  BatchResult run(const Batch& batch, const std::stop_token& stop) override {
    stop_ = stop;
    BatchResult result;
    for (const auto& command : batch)
      std::visit([&](const auto& one) { execute(one, result); }, command);
    return result;
  }

 private:
  Values& at(RegisterId id) { return buffers_[binding_[id]]; }
  void store(RegisterId id, const Array& values) {
    at(id) = std::make_shared<const ir::Numbers>(rounded_for(id, values));
  }
  ir::Numbers rounded_for(RegisterId id, const Array& values) const {
    ir::Numbers numbers = values.to_vector();
    const NumberFormat& format = circuit_.registers[id].format;
    if (!format.rounds()) return numbers;
    const Codec codec(format, circuit_.target.precision);
    for (double& number : numbers) number = codec.round(number);
    return numbers;
  }

  void execute(const RunPhase& run, BatchResult& result) {
    const optimizer::Phase& phase = circuit_.phases[run.phase];
    for (std::int64_t iteration = 0; iteration < run.count; ++iteration) {
      for (std::size_t task = 0; task < phase.tasks.size(); ++task)
        execute(TaskRun{run.phase, task, run.time + iteration * phase.steps}, result);
      if (!run.is_timing_run) binding_.rotate(plan_->rotations[run.phase]);
    }
    if (phase.steps > 0) result.launches += run.count * std::ssize(phase.tasks);
  }

  void execute(const RunTasks& run, BatchResult& result) {
    const optimizer::Phase& phase = circuit_.phases[run.phase];
    for (std::size_t task : run.tasks) execute(TaskRun{run.phase, task, run.time}, result);
    if (run.ends_phase) binding_.rotate(plan_->rotations[run.phase]);
    if (phase.steps > 0) result.launches += std::ssize(run.tasks);
  }

  void execute(const Transfer& transfer, BatchResult& /*result*/) {
    const optimizer::Channel& channel = circuit_.channels[transfer.channel];
    const View view(channel.type, channel.encoding, memory_[transfer.channel][transfer.slot].get());
    std::vector<Array> planes;
    if (!channel.is_inbound) {
      for (RegisterId plane : transfer.planes)
        planes.push_back(circuit_.array_for(plane, *at(plane)));
      return join_planes(planes, view);
    }
    planes = split_planes(view, circuit_.target.precision);
    for (std::size_t k = 0; k < planes.size(); ++k) store(transfer.planes[k], planes[k]);
  }

  void execute(const TaskRun& run, BatchResult& result) {
    const double start = clock_seconds();
    try {
      execute(circuit_.phases[run.phase].tasks[run.task], run.time);
    } catch (const EndlessLoop& loop) {
      throw EndlessLoop(circuit_.describe_endless_loop(loop.what(), run.phase, run.time));
    }
    if (is_timed_) result.spans.push_back({"interpreter", {}, run, start, clock_seconds()});
  }

  void execute(const Task& task, std::int64_t time) {
    if (task.kind == Task::upload) return store(task.writes[0], circuit_.uploaded_by(task));
    const optimizer::Kernel& kernel = circuit_.kernels[task.subject];
    const auto input = [&](std::uint32_t slot) { return at(task.reads[slot]); };
    const std::vector<Values> outputs = interpreter::evaluate(
        kernel.graph, kernel.outputs, {time, input, threads_, circuit_.max_iterations, stop_});
    for (std::size_t k = 0; k < outputs.size(); ++k) at(task.writes[k]) = outputs[k];
  }

  void execute(const WritePlane& write, BatchResult& /*result*/) {
    if (write.origin.empty()) return store(write.target, write.values);
    // A sensor's rings are only ever written in parts.
    ir::Numbers whole = at(write.target)
                            ? *at(write.target)
                            : ir::Numbers(element_count(circuit_.registers[write.target].shape));
    const ir::Numbers box = rounded_for(write.target, write.values);
    for_each_run_of_box(circuit_.registers[write.target].shape, write.origin, write.values.shape(),
                        [&](std::int64_t in_box, std::int64_t in_whole, std::int64_t count) {
                          std::copy_n(&box[in_box], count, &whole[in_whole]);
                        });
    at(write.target) = std::make_shared<const ir::Numbers>(std::move(whole));
  }

  void execute(const ReadField& read, BatchResult& result) {
    const optimizer::NamedField& field = circuit_.fields[read.field];
    if (const auto observe = run_of(read, *plan_)) execute(*observe, result);
    for (RegisterId plane : field.planes)
      result.planes.push_back(read.is_partial() ? gather(plane, read.part)
                                                : circuit_.array_for(plane, *at(plane)));
  }

  template <class ShardCommand>
  void execute(const ShardCommand& /*command*/, BatchResult& /*result*/) {
    throw Error("the interpreter cannot share a circuit with devices");
  }

  Array gather(RegisterId plane, const StridedBox& box) {
    const Shape& shape = circuit_.registers[plane].shape;
    Array part = Array::zeros(box.counts, circuit_.target.precision);
    Shape position(shape.size());
    for (std::size_t i = 0; i < part.size(); ++i, next_position(position, box.counts)) {
      std::int64_t offset = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        offset = offset * shape[axis] + box.origin[axis] + position[axis] * box.strides[axis];
      part.set(i, (*at(plane))[offset]);
    }
    return part;
  }

  std::shared_ptr<const Plan> plan_;
  const optimizer::KernelCircuit& circuit_;
  unsigned threads_;
  bool is_timed_;
  std::stop_token stop_;
  allocation::Binding binding_{*plan_};
  std::vector<Values> buffers_{plan_->buffer_bytes.size()};
  ChannelMemory memory_ = make_channel_memory(circuit_);
};

}  // namespace

ChannelMemory make_channel_memory(const optimizer::KernelCircuit& circuit) {
  ChannelMemory memory;
  for (const optimizer::Channel& channel : circuit.channels) {
    memory.emplace_back();
    while (memory.back().size() < channel.slots) {
      const auto bytes =
          std::make_shared<std::vector<std::byte>>(encoded_bytes(channel.type, channel.encoding));
      memory.back().emplace_back(bytes, bytes->data());
    }
  }
  return memory;
}

std::unique_ptr<Executor> make_interpreter_executor(std::shared_ptr<const Plan> plan,
                                                    unsigned threads, bool is_timed) {
  return on_own_thread(std::make_unique<InterpreterState>(std::move(plan), threads, is_timed));
}

}  // namespace pinion::actors
