#include "opencl/executor/executor.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "allocation/blocking_executor.hpp"
#include "allocation/task_cursor.hpp"
#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"
#include "opencl/device/signal_keeper.hpp"
#include "opencl/executor/kernel_set.hpp"
#include "opencl/executor/register_values.hpp"
#include "opencl/queue/channels.hpp"
#include "opencl/queue/contexts.hpp"
#include "opencl/queue/event_watcher.hpp"
#include "opencl/queue/halo_queue.hpp"
#include "opencl/queue/loop_reader.hpp"
#include "opencl/queue/transfers.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::opencl {

namespace {

using optimizer::Phase;
using optimizer::Register;
using optimizer::Task;

/// Runs a plan. Only a batch with a loop makes `submit` wait, and such plans are run through `run`.
class OpenClExecutor final : public Executor, public BlockingExecutor {
 public:
  OpenClExecutor(std::shared_ptr<const Plan> plan, Device device, Config config, Log log,
                 std::int64_t regions, std::shared_ptr<Contexts> contexts)
      : plan_(std::move(plan)),
        circuit_(plan_->circuit),
        device_(std::move(device)),
        config_(std::move(config)),
        log_(std::move(log)),
        regions_(regions),
        contexts_(std::move(contexts)) {}

  /// Waits for the queues, since unfinished copies still use the pinned memory.
  ~OpenClExecutor() override {
    for (const cl::CommandQueue& queue : last_queues()) clFinish(queue());
    if (queues_) log_.explain(Topic::opencl_devices, "released " + device_.info.name);
  }

  Spans prepare(const std::vector<PhaseId>& phases) override {
    const SignalKeeper signals;
    SpanTimer timer(Span::builder);
    attempt("preparing " + device_.info.name, [&] {
      // Each program takes time to build, so the first phases share one. Later ones come in varying
      // company, and sharing would make them miss the cache.
      const bool is_start = !kernels_;
      if (is_start) open(timer);
      std::vector<PhaseId> together;
      for (PhaseId id : phases) {
        id == gather_phase ? kernels_->prepare_gatherer() : together.push_back(id);
        if (!is_start || id == phases.back()) prepare(std::exchange(together, {}), timer);
      }
    });
    return timer.spans();
  }

  ChannelMemory channel_memory() const override {
    return channels_ ? channels_->memory() : ChannelMemory{};
  }

  void submit(const Batch& batch) override {
    attempt("enqueuing work", [&] {
      if (pending_batches_.empty()) oldest_batch_clock_ = {};
      PendingBatch& pending =
          pending_batches_.emplace_back(PendingBatch{.transfers = take_transfers()});
      for (const Command& command : batch)
        std::visit([&](const auto& one) { enqueue(one, pending); }, command);
      queues_->join();
      pending.end = pending.transfers->close();
      queues_->in_order().flush();
      if (channels_) channels_->close(pending.end);
      if (halos_) halos_->close(pending.end);
      if (EventTimer* timer = queues_->timer()) pending.timed = timer->take_pending();
    });
  }

  BatchResult run(const Batch& batch, const std::stop_token& stop) override {
    loops_->set_stop_token(stop);
    try {
      submit(batch);
      attempt("waiting for a loop", [&] {
        loops_->check_for_failure();
        loops_->wait_for(pending_batches_.front().end);
      });
    } catch (const Error&) {
      has_failed_ = true;
      throw;
    }
    return take_finished().value();
  }

  void when_finished(std::function<void()> notify) override {
    cl::Event& end = pending_batches_.back().end;
    if (watcher_) return watcher_->watch(end, std::move(notify));
    attempt("watching an event", [&] { notify_by_callback(end, std::move(notify)); });
  }

  std::optional<BatchResult> take_finished() override {
    if (pending_batches_.empty()) return std::nullopt;
    PendingBatch& pending = pending_batches_.front();
    const cl_int status = status_of(pending.end);
    has_failed_ = status < 0 || (status != CL_COMPLETE && is_overdue());
    if (status < 0)
      throw Error(fmt::format("work on {} failed with {}", device_.info.name, status_name(status)));
    if (has_failed_) {
      throw Error(fmt::format("{} did not finish within the device-timeout of {} s",
                              device_.info.name, config_.device_timeout));
    }
    if (status != CL_COMPLETE) return std::nullopt;
    BatchResult result = pending.transfers->collect();
    result.launches = pending.launches;
    if (const EventTimer* timer = queues_->timer())
      result.spans =
          attempt("reading times", [&] { return timer->read(std::move(pending.timed)); });
    spare_transfers_.push_back(std::move(pending.transfers));
    pending_batches_.pop_front();
    oldest_batch_clock_ = {};
    return result;
  }

  bool wait_until_idle() override {
    // On PoCL, whatever is enqueued behind a failed command never ends.
    constexpr double seconds_after_a_failure = 2;
    watcher_.reset();
    oldest_batch_clock_ = {};
    if (queues_) queues_->abandon();
    for (const cl::CommandQueue& queue : last_queues()) {
      cl::Event end;
      clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &end());
      clFlush(queue());
      while (status_of(end) > CL_COMPLETE) {
        if (has_failed_ ? oldest_batch_clock_.seconds() > seconds_after_a_failure : is_overdue())
          return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
    return true;
  }

 private:
  /// A submitted batch whose result has not been taken yet.
  struct PendingBatch {
    std::unique_ptr<Transfers> transfers;
    cl::Event end{};
    std::int64_t launches = 0;
    std::vector<EventTimer::Pending> timed{};
  };

  bool is_overdue() const {
    return config_.device_timeout > 0 && oldest_batch_clock_.seconds() > config_.device_timeout;
  }

  /// Returns the queues on which work ends. Once they are idle, so is the device.
  std::vector<cl::CommandQueue> last_queues() const {
    if (channels_) return {queues_->in_order(), channels_->download_queue()};
    if (halos_) return {queues_->in_order(), halos_->queue()};
    return queues_ ? std::vector{queues_->in_order()} : std::vector<cl::CommandQueue>{};
  }

  void open(SpanTimer& timer) {
    const cl::Device& device = device_.handle->device;
    pool_ = contexts_->of(device_);
    context_ = pool_->context();
    queues_.emplace(context_, device, plan_->is_out_of_order, is_timed(config_));
    values_.emplace(*plan_, *pool_, *queues_);
    prepare_queue_ = cl::CommandQueue(context_, device);
    for (int k = 0; k < 2; ++k) spare_transfers_.push_back(make_transfers());
    const bool has_halos =
        std::ranges::any_of(circuit_.phases[circuit_.step_phases[0]].tasks, &Task::is_exchange);
    if (has_halos && circuit_.target.schedule_kind == optimizer::ScheduleKind::gpu &&
        !plan_->is_out_of_order)
      halos_.emplace(context_, device, *queues_);
    if (device_.has_late_callbacks) watcher_.emplace();
    if (!circuit_.loops.empty())
      loops_.emplace(context_, queues_->in_order(), circuit_, config_.device_timeout);
    builder_.emplace(context_, device_, config_, log_);
    kernels_.emplace(
        *plan_, BuildContext{context_, device, prepare_queue_, *builder_, circuit_.target, log_});
    timer.finish("open the device");
    for (RegisterId id = 0; id < circuit_.registers.size(); ++id) {
      if (circuit_.registers[id].kind != Register::temporary)
        values_->buffers().allocate(id, *pool_, prepare_queue_);
    }
    timer.finish("allocate buffers");
    if (circuit_.channels.empty()) return;
    channels_.emplace(context_, device, *queues_, circuit_, *builder_);
    timer.finish("prepare channels");
  }

  void prepare(const std::vector<PhaseId>& phases, SpanTimer& timer) {
    for (PhaseId phase : phases) {
      for (const Task& task : circuit_.phases[phase].tasks) {
        for (RegisterId id : task.writes) values_->buffers().allocate(id, *pool_, prepare_queue_);
        // A member of a group may write only one of the two buffers that a loop trades.
        if (task.kind != Task::end_repeat) continue;
        for (const auto& [to, from] : circuit_.loops[task.subject].buffer_swaps) {
          for (RegisterId id : {to, from}) values_->buffers().allocate(id, *pool_, prepare_queue_);
        }
      }
    }
    timer.finish("allocate buffers");
    kernels_->prepare(phases, timer);
    prepare_queue_.finish();
  }

  std::unique_ptr<Transfers> make_transfers() const {
    return std::make_unique<Transfers>(context_, device_.handle->device, queues_->in_order(),
                                       circuit_.target);
  }

  std::unique_ptr<Transfers> take_transfers() {
    if (spare_transfers_.empty()) return make_transfers();
    std::unique_ptr<Transfers> spare = std::move(spare_transfers_.back());
    spare_transfers_.pop_back();
    return spare;
  }

  void join_halos() {
    if (halos_) halos_->join();
  }

  /// Lets halo uploads overlap a slab's interior, and makes any other task wait for the halo queue.
  void order_halos(const Task& task, PendingBatch& pending) {
    if (!task.shard_task->overlaps) return halos_->join();
    halos_->open_for_uploads(values_->buffers_of(task.writes, *pending.transfers));
  }

  /// Converts a position in a plane to a position in its buffer, which may store only a part.
  Shape within_buffer(RegisterId id, Shape position) const {
    const Register& plane = circuit_.registers[id];
    return local_position(plane.shape, plane.local, std::move(position));
  }

  void upload(const WritePlane& write, PendingBatch& pending) const {
    if (write.stored)
      return pending.transfers->upload(values_->formatted(write.target), write.stored);
    if (write.origin.empty())
      return pending.transfers->upload(values_->formatted(write.target), write.values);
    pending.transfers->upload(values_->formatted(write.target),
                              circuit_.registers[write.target].buffer_shape(),
                              within_buffer(write.target, write.origin), write.values);
  }

  void download(const ReadPlane& read, PendingBatch& pending) {
    const Shape shape = circuit_.registers[read.source].buffer_shape();
    const NumberFormat& format = circuit_.registers[read.source].format;
    const cl::Buffer plane = values_->buffers_of({read.source}, *pending.transfers)[0];
    const StridedBox part{within_buffer(read.source, read.part.origin), read.part.counts,
                          read.part.strides};
    if (part.is_band_of(shape))
      return pending.transfers->download({plane, format}, part.counts,
                                         shape.empty() ? 0 : part.origin[0]);
    if (part.strides == Shape(shape.size(), 1) &&
        !pending.transfers->suits_staging(part.counts, format))
      return pending.transfers->download({plane, format}, shape, {part.origin, part.counts});
    pending.transfers->download(
        {kernels_->gatherer().gather(queues_->in_order(), plane, shape, format, part), format},
        part.counts);
  }

  void enqueue(const RunPhase& run, PendingBatch& pending) {
    const Phase& phase = circuit_.phases[run.phase];
    const bool repeats_on_device = phase.repeats > 1 && kernels_->resident(run.phase, 0) != nullptr;
    // A timing run must not swap buffers, as a launch does between its repeats.
    const std::int64_t per_launch = repeats_on_device && !run.is_timing_run ? phase.repeats : 1;
    std::int64_t launches = 0;
    for (std::int64_t done = 0; done < run.count; done += per_launch) {
      const RunPhase part{run.phase, run.time + done * phase.steps,
                          std::min(per_launch, run.count - done)};
      const bool downloads = phase.records() && !repeats_on_device &&
                             !values_->stage(phase.results, *pending.transfers);
      launches += enqueue_tasks(part, 0, phase.tasks.size(), pending);
      queues_->end_phase();
      if (downloads) download_whole(phase.results, pending);
      if (phase.records()) values_->end_staging();
      for (std::int64_t k = 0; k < part.count && !run.is_timing_run; ++k)
        values_->buffers().rotate(run.phase);
    }
    if (phase.steps > 0 && !run.is_timing_run) pending.launches += launches;
  }

  /// Enqueues some tasks of a phase, and returns the number of launches. The count must be 1,
  /// unless the phase repeats on the device.
  std::int64_t enqueue_tasks(const RunPhase& run, std::size_t first, std::size_t end,
                             PendingBatch& pending) {
    std::int64_t launches = 0;
    for (allocation::TaskCursor cursor(circuit_, run.phase, run.time, first, end);
         !cursor.is_done();) {
      if (cursor.task().is_in_loop) loops_->pace();
      ResidentLauncher* resident = kernels_->resident(run.phase, cursor.place());
      if (resident != nullptr && cursor.place() + resident->layout().tiles.size() <= end) {
        launches += launch(*resident, run, cursor, pending);
        cursor.advance(resident->layout().tiles.size());
      } else if (cursor.task().kind == Task::repeat) {
        launches += decide(cursor, pending);
      } else {
        launches += enqueue(TaskRun{run.phase, cursor.place(), cursor.time()}, pending);
        cursor.advance();
      }
    }
    return launches;
  }

  /// Takes a decision at a `repeat`, and returns the number of launches.
  std::int64_t decide(allocation::TaskCursor& cursor, PendingBatch& pending) {
    queues_->join();
    const std::optional<RegisterId> wanted = cursor.wanted();
    if (!wanted || circuit_.registers[*wanted].is_by_value) {
      cursor.decide(wanted ? values_->by_value(*wanted).scalar() : 0);
      return 0;
    }
    const TaskRun first{cursor.phase(), cursor.place() + 1, cursor.time()};
    std::int64_t launches = 0;
    std::function<void()> start_body;
    if (circuit_.phases[first.phase].tasks[first.task].kind == Task::launch &&
        kernels_->resident(first.phase, first.task) == nullptr)
      start_body = [&] { launches = enqueue(first, pending); };
    loops_->decide(cursor, values_->buffer_of(*wanted), start_body);
    return launches;
  }

  void download_whole(const RegisterIds& ids, PendingBatch& pending) {
    queues_->transfer("read", [&] {
      for (RegisterId id : ids)
        download({id, StridedBox::whole(circuit_.registers[id].shape)}, pending);
    });
  }

  void enqueue(const RunTasks& run, PendingBatch& pending) {
    const Phase& phase = circuit_.phases[run.phase];
    std::int64_t launches = 0;
    for (std::size_t task : run.tasks) {
      launches +=
          phase.tasks[task].kind == Task::repeat
              ? enqueue_tasks({run.phase, run.time}, task, phase.end_of_loop(task) + 1, pending)
              : enqueue(TaskRun{run.phase, task, run.time}, pending);
    }
    if (run.ends_phase) {
      join_halos();
      queues_->end_phase();
      values_->buffers().rotate(run.phase);
    }
    if (phase.steps > 0) pending.launches += launches;
  }

  void enqueue(const WritePlane& write, PendingBatch& pending) {
    if (values_->assign(write, *pending.transfers)) return;
    join_halos();
    values_->unshare({write.target}, !write.origin.empty(), *pending.transfers);
    queues_->transfer("write", [&] { upload(write, pending); });
  }

  void enqueue(const Transfer& transfer, PendingBatch& pending) {
    queues_->join();
    if (circuit_.channels[transfer.channel].is_inbound)
      values_->unshare(transfer.planes, false, *pending.transfers);
    channels_->enqueue(transfer, values_->buffers_of(transfer.planes, *pending.transfers));
  }

  void enqueue(const ReadField& read, PendingBatch& pending) {
    const optimizer::NamedField& field = circuit_.fields[read.field];
    const std::optional<RunPhase> observe = run_of(read, *plan_);
    const bool is_staged = observe && !read.is_partial() && !read.stays_on_device &&
                           values_->stage(field.planes, *pending.transfers);
    if (observe) enqueue(*observe, pending);
    values_->end_staging();
    if (is_staged) return;
    if (read.stays_on_device) {
      for (RegisterId plane : field.planes) values_->keep(plane, *pending.transfers);
    } else if (read.is_partial()) {
      queues_->transfer("read", [&] {
        for (RegisterId plane : field.planes) download({plane, read.part}, pending);
      });
    } else {
      download_whole(field.planes, pending);
    }
  }

  void enqueue(const ReadPlane& read, PendingBatch& pending) {
    join_halos();
    queues_->transfer("read", [&] { download(read, pending); });
  }

  /// Returns the cells that a send or a receive copies.
  BufferBox halo_of(const Task& task, const PendingBatch& pending) const {
    const RegisterId id = task.kind == Task::send ? task.reads[0] : task.writes[0];
    const Register& plane = circuit_.registers[id];
    const auto& [number, region, peer, overlaps, view] = *task.shard_task;
    const FormattedBuffer buffer = values_->formatted(id);
    if (!view.empty())
      return {buffer.buffer, view, region.within(view),
              circuit_.target.element_bytes(plane.format)};
    const Box box = region.within(plane.shape);
    return pending.transfers->box_of(buffer, plane.buffer_shape(),
                                     {within_buffer(id, box.first), box.counts});
  }

  void enqueue(const SendHalo& send, PendingBatch& pending) {
    const BufferBox from = halo_of(circuit_.phases[send.phase].tasks[send.task], pending);
    const SharedBytes to = take_halo_memory(*contexts_, device_, from.bytes());
    pending.transfers->add_sent(to);
    if (halos_ && !halos_->is_open_for_uploads()) return halos_->download(from, to.data.get());
    join_halos();
    queues_->transfer("exchange", [&] { enqueue_read(queues_->in_order(), from, to.data.get()); });
  }

  void enqueue(const ReceiveHalo& receive, PendingBatch& pending) {
    const Task& task = circuit_.phases[receive.phase].tasks[receive.task];
    const BufferBox to = halo_of(task, pending);
    const std::byte* const from = receive.bytes.data.get();
    pending.transfers->add_received(receive.bytes);
    if (halos_ && halos_->is_open_for_uploads() && task.shard_task->overlaps)
      return halos_->upload(to, from);
    join_halos();
    queues_->transfer("exchange", [&] { enqueue_write(queues_->in_order(), to, from); });
  }

  /// Enqueues one task, and returns the number of launches.
  std::int64_t enqueue(const TaskRun& run, PendingBatch& pending) {
    const Task& task = circuit_.phases[run.phase].tasks[run.task];
    try {
      if (halos_) order_halos(task, pending);
      if (task.kind == Task::end_repeat) {
        queues_->join();
        values_->buffers().swap(circuit_.loops[task.subject]);
        return 0;
      }
      values_->unshare(task.writes, false, *pending.transfers);
      if (task.kind == Task::launch) return launch(task, run);
      queues_->call(task, run, [&] {
        if (task.kind == Task::upload) {
          const Shape& shape = circuit_.registers[task.writes[0]].shape;
          const Shape origin =
              task.shard_task ? task.shard_task->region.within(shape).first : Shape{};
          return upload({task.writes[0], circuit_.uploaded_by(task), origin}, pending);
        }
        kernels_->routine(task).enqueue(queues_->in_order(),
                                        values_->buffers_of(task.reads, *pending.transfers),
                                        values_->buffers_of(task.writes, *pending.transfers));
      });
      return task.kind == Task::call ? 1 : 0;
    } catch (const cl::Error& error) {
      fail(fmt::format("enqueuing {} at time {}", circuit_.name_of(task), run.time), error);
    }
  }

  /// The kernel's tasks get the cursor's time, which in a loop is not the time of the run.
  std::int64_t launch(ResidentLauncher& launcher, const RunPhase& run,
                      const allocation::TaskCursor& cursor, PendingBatch& pending) {
    const Phase& phase = circuit_.phases[run.phase];
    const allocation::ResidentLayout& layout = launcher.layout();
    try {
      for (std::size_t k = 0; k < layout.tiles.size(); ++k)
        values_->unshare(phase.tasks[cursor.place() + k].writes, false, *pending.transfers);
      // Between its repeats, the kernel trades the buffers that it reads for those that it writes.
      for (const optimizer::BufferSwap& swap : plan_->rotations[run.phase]) {
        if (run.count > 1) values_->unshare({swap.to}, true, *pending.transfers);
      }
      BufferOffset samples;
      if (layout.sample_bytes > 0) {
        std::vector<Shape> shapes;
        for (RegisterId id : phase.results) shapes.push_back(circuit_.registers[id].shape);
        samples = pending.transfers->reserve(run.count, layout.sample_bytes, shapes,
                                             layout.sample_offsets);
      }
      values_->bind(launcher.built(), 0, layout.arguments);
      if (loops_) launcher.report_to(loops_->failures(layout.may_fail), run.time);
      launcher.launch(queues_->in_order(), cursor.time(), run.count, samples);
    } catch (const cl::Error& error) {
      fail(fmt::format("enqueuing the resident kernel of {} at time {}", phase.name, run.time),
           error);
    }
    return 1;
  }

  std::int64_t launch(const Task& task, const TaskRun& run) {
    Launcher& launcher = kernels_->launcher(task);
    values_->bind(launcher.built(), 0, task.reads);
    values_->bind(launcher.built(), task.reads.size(), task.writes);
    const Region whole = task.shard_task ? task.shard_task->region : launcher.whole();
    const std::int64_t granule = region_granule(circuit_.kernels[task.subject], circuit_.target, 0);
    const std::int64_t end = whole.rows.end();
    // A region of a plane with one axis may start within a vector, whose other lanes are not used.
    const std::int64_t start = whole.rows.first / granule * granule;
    const std::int64_t part = round_up(ceil_div(end - start, regions_), granule);
    for (std::int64_t first = start; first < end; first += part) {
      const Region region{{first, std::min(part, end - first)}, whole.columns};
      queues_->launch(task, run,
                      [&](const cl::CommandQueue& queue, const Events* after, cl::Event* done) {
                        launcher.launch(queue, run.time, region, after, done);
                      });
    }
    return ceil_div(end - start, part);
  }

  std::shared_ptr<const Plan> plan_;
  const optimizer::KernelCircuit& circuit_;
  Device device_;
  Config config_;
  Log log_;
  std::int64_t regions_;
  std::shared_ptr<Contexts> contexts_;

  std::shared_ptr<BufferPool> pool_;
  cl::Context context_;
  std::optional<Queues> queues_;
  /// The queue for `prepare`, which must not wait behind the batches.
  cl::CommandQueue prepare_queue_;
  std::optional<ProgramBuilder> builder_;
  std::optional<KernelSet> kernels_;
  std::optional<RegisterValues> values_;
  std::optional<Channels> channels_;
  std::optional<HaloQueue> halos_;
  std::optional<LoopReader> loops_;
  std::deque<PendingBatch> pending_batches_;
  /// Runs from when the device could start on the oldest pending batch.
  Stopwatch oldest_batch_clock_;
  bool has_failed_ = false;
  std::vector<std::unique_ptr<Transfers>> spare_transfers_;
  std::optional<EventWatcher> watcher_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(std::shared_ptr<const Plan> plan, const Device& device,
                                        const Config& config, const Log& log, std::int64_t regions,
                                        std::shared_ptr<Contexts> contexts) {
  const bool has_loops = !plan->circuit.loops.empty();
  auto executor = std::make_unique<OpenClExecutor>(std::move(plan), device, config, log, regions,
                                                   std::move(contexts));
  if (has_loops) return on_own_thread(std::move(executor));
  return executor;
}

std::unique_ptr<Executor> make_shard_executor(std::shared_ptr<const Plan> plan,
                                              const Device& device, const Config& config,
                                              const Log& log, std::shared_ptr<Contexts> contexts) {
  return std::make_unique<OpenClExecutor>(std::move(plan), device, config, log, 1,
                                          std::move(contexts));
}

SharedBytes take_halo_memory(Contexts& contexts, const Device& device, std::size_t bytes) {
  return attempt("pinning memory for a halo",
                 [&] { return contexts.halo_memory_of(device)->take(bytes); });
}

std::shared_ptr<Contexts> make_contexts() { return std::make_shared<Contexts>(); }

std::shared_ptr<Contexts> with_spare_buffers(std::shared_ptr<Contexts> contexts) {
  return std::make_shared<Contexts>(std::move(contexts));
}

}  // namespace pinion::opencl
