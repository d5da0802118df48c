#include "opencl/executor.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "core/support/messages.hpp"
#include "opencl/event_watcher.hpp"
#include "opencl/generator/generator.hpp"
#include "opencl/program.hpp"
#include "opencl/transfers.hpp"
#include "optimizer/tiles.hpp"

namespace pinion {

std::vector<PhaseId> phases_of(const Batch& batch, const Plan& plan) {
  std::set<PhaseId> phases;
  for (const auto& command : batch) {
    if (const auto* run = std::get_if<RunPhase>(&command)) phases.insert(run->phase);
    const auto* read = std::get_if<ReadField>(&command);
    const auto observe = read != nullptr ? plan.circuit.fields[read->field].observe : std::nullopt;
    if (observe) phases.insert(*observe);
  }
  return {phases.begin(), phases.end()};
}

namespace opencl {
namespace {

using optimizer::Kernel;
using optimizer::Phase;
using optimizer::Register;
using optimizer::Task;

/// A built kernel, ready to launch over a range of its first axis.
class Launcher {
 public:
  Launcher(const cl::Program& program, const Kernel& kernel)
      : kernel_(&kernel),
        built_(program, entry_point(kernel).c_str()),
        buffers_(static_cast<cl_uint>(kernel.inputs.size() + kernel.outputs.size())) {}

  std::int64_t length() const { return kernel_->domain.empty() ? 1 : kernel_->domain[0]; }

  void bind(cl_uint argument, const cl::Buffer& buffer) { built_.setArg(argument, buffer); }

  void launch(const cl::CommandQueue& queue, cl_long time, cl_long first, cl_long last) {
    built_.setArg(buffers_, time);
    built_.setArg(buffers_ + 1, first);
    built_.setArg(buffers_ + 2, last);
    const auto items = static_cast<std::size_t>(group_size(*kernel_));
    const auto groups =
        static_cast<std::size_t>(group_count(*kernel_, first < last ? last - first : length()));
    queue.enqueueNDRangeKernel(built_, cl::NullRange, {groups * items}, {items});
  }

  /// Some drivers finish compiling at the first launch. An empty range makes it do nothing else.
  void warm_up(const cl::CommandQueue& queue, const cl::Buffer& any) {
    for (cl_uint argument = 0; argument < buffers_; ++argument) bind(argument, any);
    launch(queue, 0, 0, 0);
  }

  void check_fit(const cl::Device& device) const {
    const cl_ulong needed = built_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
    if (needed <= device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()) return;
    throw Error(
        fmt::format("the kernel {} needs {} bytes of local memory, more than the device has",
                    kernel_->name, needed));
  }

 private:
  const Kernel* kernel_;
  cl::Kernel built_;
  cl_uint buffers_;
};

class OpenClExecutor final : public Executor {
 public:
  OpenClExecutor(std::shared_ptr<const Plan> plan, Device device, Config config, Log log,
                 std::int64_t regions)
      : plan_(std::move(plan)),
        circuit_(plan_->circuit),
        device_(std::move(device)),
        config_(std::move(config)),
        log_(std::move(log)),
        regions_(regions),
        binding_(*plan_) {}

  /// Copies in flight still use the staging memory.
  ~OpenClExecutor() override {
    if (queue_() != nullptr) clFinish(queue_());
  }

  void prepare(const std::vector<PhaseId>& phases) override {
    attempt("preparing " + device_.info.name, [&] {
      if (!builder_) open();
      for (PhaseId id : phases) prepare(circuit_.phases[id]);
    });
  }

  void submit(Batch batch) override {
    attempt("enqueuing work", [&] {
      Flight& flight = flights_.emplace_back(Flight{.transfers = take_transfers()});
      for (const auto& command : batch)
        std::visit([&](const auto& one) { enqueue(one, flight); }, command);
      flight.transfers->close();
      queue_.enqueueMarkerWithWaitList(nullptr, &flight.end);
      queue_.flush();
    });
  }

  void when_finished(std::function<void()> notify) override {
    cl::Event& end = flights_.back().end;
    if (watcher_) return watcher_->watch(end, std::move(notify));
    attempt("watching an event", [&] { notify_by_callback(end, std::move(notify)); });
  }

  std::optional<BatchResult> take_finished() override {
    if (flights_.empty()) return std::nullopt;
    Flight& flight = flights_.front();
    const cl_int status =
        attempt("running", [&] { return flight.end.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); });
    if (status < 0)
      throw Error(fmt::format("work on {} failed with {}", device_.info.name, status_name(status)));
    if (status != CL_COMPLETE) return std::nullopt;
    BatchResult result{flight.transfers->collect(), flight.launches};
    spare_transfers_.push_back(std::move(flight.transfers));
    flights_.pop_front();
    return result;
  }

 private:
  /// A batch that the device has not finished.
  struct Flight {
    std::unique_ptr<Transfers> transfers;
    cl::Event end{};
    std::int64_t launches = 0;
  };

  void open() {
    const cl::Device& device = device_.handle->device;
    context_ = cl::Context(device);
    queue_ = cl::CommandQueue(context_, device);
    side_queue_ = cl::CommandQueue(context_, device);
    placeholder_ = cl::Buffer(context_, CL_MEM_READ_WRITE, 1024);
    for (RegisterId id = 0; id < circuit_.registers.size(); ++id) {
      if (circuit_.registers[id].kind != Register::temporary) allocate(id);
    }
    for (int flight = 0; flight < 2; ++flight) spare_transfers_.push_back(make_transfers());
    if (device_.has_late_callbacks) watcher_.emplace();
    builder_.emplace(context_, device_, config_, log_);
  }

  void allocate(RegisterId id) {
    const allocation::BufferId buffer = plan_->buffer_of[id];
    if (buffers_[buffer]() != nullptr) return;
    const auto bytes = static_cast<std::size_t>(plan_->buffer_bytes[buffer]);
    buffers_[buffer] = staggered_buffer(buffer, bytes);
    // Touching it now finds out whether the memory exists, and keeps page faults out of the steps.
    // NVIDIA's fill hangs at 2 GiB and over.
    constexpr std::size_t most_filled = 1 << 30;
    side_queue_.enqueueFillBuffer(buffers_[buffer], cl_uint{0}, 0, std::min(bytes, most_filled));
  }

  /// On a CPU, planes that all start at one offset in a page fight over the same few cache lines,
  /// which halves the speed of a kernel that streams many. So each starts a little further on.
  cl::Buffer staggered_buffer(std::size_t number, std::size_t bytes) const {
    const std::size_t alignment =
        device_.handle->device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
    const bool is_cpu = device_.info.kind == ExecutionMode::cpu;
    const cl_buffer_region region{is_cpu ? number % 32 * 3 * alignment : 0, bytes};
    cl::Buffer whole(context_, CL_MEM_READ_WRITE, region.origin + bytes);
    if (region.origin == 0) return whole;
    return whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }

  void prepare(const Phase& phase) {
    std::set<std::uint32_t> missing;
    for (const Task& task : phase.tasks) {
      for (RegisterId id : task.writes) allocate(id);
      if (task.kind == Task::launch && !launchers_[task.subject]) missing.insert(task.subject);
    }
    if (!missing.empty()) build(missing);
    side_queue_.finish();
  }

  void build(const std::set<std::uint32_t>& numbers) {
    std::vector<const Kernel*> kernels;
    kernels.reserve(numbers.size());
    for (std::uint32_t number : numbers) kernels.push_back(&circuit_.kernels[number]);
    const cl::Program program = builder_->build(generate(kernels, circuit_.target));
    for (std::uint32_t number : numbers) {
      auto launcher = std::make_unique<Launcher>(program, circuit_.kernels[number]);
      launcher->check_fit(device_.handle->device);
      launcher->warm_up(side_queue_, placeholder_);
      launchers_[number] = std::move(launcher);
    }
  }

  std::unique_ptr<Transfers> make_transfers() const {
    return std::make_unique<Transfers>(context_, device_.handle->device, queue_, circuit_.target);
  }

  std::unique_ptr<Transfers> take_transfers() {
    if (spare_transfers_.empty()) return make_transfers();
    std::unique_ptr<Transfers> spare = std::move(spare_transfers_.back());
    spare_transfers_.pop_back();
    return spare;
  }

  const cl::Buffer& buffer_of(RegisterId id) const {
    const auto diverted = diverted_.find(id);
    return diverted != diverted_.end() ? diverted->second : buffers_[binding_[id]];
  }

  void enqueue(const RunPhase& run, Flight& flight) {
    const Phase& phase = circuit_.phases[run.phase];
    std::int64_t launches = 0;
    for (std::int64_t turn = 0; turn < run.count; ++turn) {
      for (const Task& task : phase.tasks) {
        if (task.kind == Task::launch) {
          launches += launch(task, run.time + turn * phase.steps);
        } else {
          flight.transfers->upload(buffer_of(task.writes[0]), circuit_.uploaded_by(task));
        }
      }
      if (!run.is_rehearsal) binding_.rotate(plan_->rotations[run.phase]);
    }
    if (phase.steps > 0 && !run.is_rehearsal) flight.launches += launches;
  }

  void enqueue(const WritePlane& write, Flight& flight) {
    flight.transfers->upload(buffer_of(write.target), write.values);
  }

  void enqueue(const ReadField& read, Flight& flight) {
    const optimizer::NamedField& field = circuit_.fields[read.field];
    const Shape& shape = circuit_.registers[field.planes[0]].shape;
    // A small probe is computed straight into the tray.
    if (field.observe && flight.transfers->has_room_for(field.planes.size(), shape)) {
      for (RegisterId plane : field.planes) diverted_[plane] = flight.transfers->reserve(shape);
    }
    if (field.observe) enqueue(RunPhase{*field.observe, read.time}, flight);
    if (diverted_.empty()) {
      for (RegisterId plane : field.planes) flight.transfers->download(buffer_of(plane), shape);
    }
    diverted_.clear();
  }

  /// Returns the number of launches.
  std::int64_t launch(const Task& task, std::int64_t time) {
    Launcher& launcher = *launchers_[task.subject];
    cl_uint argument = 0;
    for (RegisterId id : task.reads) launcher.bind(argument++, buffer_of(id));
    for (RegisterId id : task.writes) launcher.bind(argument++, buffer_of(id));
    const std::int64_t length = launcher.length();
    const std::int64_t part =
        round_up(ceil_div(length, regions_),
                 region_granule(circuit_.kernels[task.subject], circuit_.target));
    for (std::int64_t first = 0; first < length; first += part) {
      launcher.launch(queue_, time, first, std::min(first + part, length));
    }
    return ceil_div(length, part);
  }

  std::shared_ptr<const Plan> plan_;
  const optimizer::KernelCircuit& circuit_;
  Device device_;
  Config config_;
  Log log_;
  std::int64_t regions_;

  cl::Context context_;
  cl::CommandQueue queue_;
  /// For preparing, which must not wait behind the batches.
  cl::CommandQueue side_queue_;
  std::optional<ProgramBuilder> builder_;
  cl::Buffer placeholder_;
  // These two never change size, so `prepare` can fill entries while batches use others.
  std::vector<std::unique_ptr<Launcher>> launchers_{circuit_.kernels.size()};
  std::vector<cl::Buffer> buffers_{plan_->buffer_bytes.size()};
  allocation::Binding binding_;
  std::map<RegisterId, cl::Buffer> diverted_;
  std::deque<Flight> flights_;
  std::vector<std::unique_ptr<Transfers>> spare_transfers_;
  std::optional<EventWatcher> watcher_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(std::shared_ptr<const Plan> plan, const Device& device,
                                        const Config& config, const Log& log,
                                        std::int64_t regions) {
  return std::make_unique<OpenClExecutor>(std::move(plan), device, config, log, regions);
}

}  // namespace opencl
}  // namespace pinion
