#include "actors/device/device_actor.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>
#include <utility>

#include "actors/base/spin_wait.hpp"

namespace pinion::actors {
namespace {

/// PoCL drops the callback of a failed command, so unfinished batches are also polled this often.
constexpr std::chrono::milliseconds watch_interval{200};

/// The body of a builder actor. Building programs blocks, so each build gets a thread of its own.
void build(caf::event_based_actor* /*self*/, const std::shared_ptr<Executor>& executor,
           Prepared message, const caf::actor_addr& device) {
  const Stopwatch stopwatch;
  try {
    message.spans = executor->prepare(message.phases);
  } catch (const std::exception& error) {
    message.failure = error.what();
  }
  message.seconds = stopwatch.seconds();
  post(device, std::move(message));
}

/// Waits for the device to stop, and fills the program cache. If the device does not stop, the
/// executor is leaked, because destroying it would be unsafe.
void release(caf::event_based_actor* /*self*/, std::shared_ptr<Executor> executor) {
  if (!executor->wait_until_idle()) new std::shared_ptr<Executor>(std::move(executor));
}

class DeviceActor final : public Actor, private DeviceSetup {
 public:
  DeviceActor(caf::actor_config& config, DeviceSetup setup)
      : Actor(config), DeviceSetup(std::move(setup)) {}

  caf::behavior make_behavior() override {
    return {
        [this](RunBatch& message) { react([&] { waiting_.push_back(std::move(message)); }); },
        [this](const BuildAhead& message) {
          react([&] { phase_to_build_ahead_ = message.phase; });
        },
        [this](const HaloRoutes& routes) { shard_executor->connect(routes, waker()); },
        [this](HaloMessages& halos) { react([&] { shard_executor->receive(std::move(halos)); }); },
        [this](const Prepared& done) { react([&] { on_prepared(done); }); },
        [this](const Wake& wake) {
          react([&] { is_watching_ = is_watching_ && !wake.is_from_timer; });
        },
        [this](const Quit&) { react([&] { is_quitting_ = true; }); }};
  }

  void clean_up() override {
    device_scheduler->remove(id());
    system().spawn<caf::detached>(release, std::move(executor));
  }

 private:
  /// Applies a message, and then does all the work that has become possible.
  template <class ApplyMessage>
  void react(const ApplyMessage& apply_message) {
    try {
      apply_message();
      if (!is_quitting_) make_progress();
    } catch (const std::exception& error) {
      report(DeviceFailed{error.what(), {}, dynamic_cast<const EndlessLoop*>(&error) != nullptr});
      is_quitting_ = true;
    }
    // The executor cannot be released while a builder is using it.
    if (is_quitting_ && !is_building_) quit();
  }

  void make_progress() {
    report_finished();
    start_waiting();
    if (!is_building_ && phase_to_build_ahead_)
      start_building({{*std::exchange(phase_to_build_ahead_, std::nullopt)}, true});
    if (!(in_flight_.empty() && waiting_.empty()) && !std::exchange(is_watching_, true))
      wake_after(*this, watch_interval);
    spin_wait_.after_message(mailbox(), [&] { report_finished(); });
  }

  template <class Event>
  void report(Event event) {
    post(supervisor, DeviceEvent{generation, std::move(event)});
  }

  [[noreturn]] void fail(const std::string& cause, const RunBatch& message) const {
    throw Error(fmt::format("{} ({})", cause, describe_work(message.batch, *plan)));
  }

  void on_prepared(const Prepared& done) {
    is_building_ = false;
    spans_.insert(spans_.end(), done.spans.begin(), done.spans.end());
    const bool is_first = prepared_.empty();
    if (done.failure.empty()) prepared_.insert(done.phases.begin(), done.phases.end());
    if (done.is_ahead) return report(PhaseBuilt{done.failure});
    if (!done.failure.empty()) fail(done.failure, waiting_.front());
    if (is_first) report(ChannelsReady{executor->channel_memory()});
    build_seconds_ += done.seconds;
  }

  void start_building(Prepared message) {
    system().spawn<caf::detached>(build, executor, std::move(message), address());
    is_building_ = true;
  }

  std::function<void()> waker() const {
    return [device = address()] { post(device, Wake{}); };
  }

  void start_waiting() {
    while (!waiting_.empty()) {
      std::vector<PhaseId> missing = phases_of(waiting_.front().batch, *plan);
      std::erase_if(missing, [&](PhaseId id) { return prepared_.contains(id); });
      if (!missing.empty()) {
        if (!is_building_) start_building({std::move(missing)});
        return;
      }
      if (waiting_.front().is_time_sliced && !device_scheduler->try_acquire(id(), waker())) return;
      in_flight_.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
      submit(in_flight_.back());
    }
  }

  void submit(const RunBatch& message) {
    const bool is_alone = in_flight_.size() == 1;
    if (is_alone) busy_ = {};
    try {
      const double start = clock_seconds();
      executor->submit(message.batch);
      if (is_traced)
        spans_.push_back({"device actor", "enqueue a batch", {}, start, clock_seconds()});
    } catch (const std::exception& error) {
      fail(error.what(), message);
    }
    // A notification adds about 50 µs, so short work is polled instead.
    if (is_alone && last_seconds_ < 2 * max_spin_seconds) {
      spin_until([&] {
        report_finished();
        return in_flight_.empty();
      });
    }
    if (!in_flight_.empty()) executor->when_finished(waker());
  }

  void report_finished() {
    for (; !in_flight_.empty(); in_flight_.pop_front()) {
      const double seconds = busy_.seconds();
      std::optional<BatchResult> result;
      try {
        result = executor->take_finished();
      } catch (const EndlessLoop&) {
        throw;
      } catch (const std::exception& error) {
        fail(error.what(), in_flight_.front());
      }
      if (!result) return;
      busy_ = {};
      last_seconds_ = seconds;
      std::ranges::move(std::exchange(spans_, {}), std::back_inserter(result->spans));
      report(BatchDone{std::move(*result), seconds, std::exchange(build_seconds_, 0),
                       std::this_thread::get_id()});
      if (in_flight_.front().is_time_sliced) device_scheduler->release(id(), seconds);
    }
  }

  std::deque<RunBatch> waiting_;
  std::deque<RunBatch> in_flight_;
  /// Runs from when the device was free to start the oldest batch in flight.
  Stopwatch busy_;
  double last_seconds_ = 0;
  bool is_watching_ = false;
  bool is_quitting_ = false;
  SpinWait spin_wait_{!shares_threads};

  std::set<PhaseId> prepared_;
  std::optional<PhaseId> phase_to_build_ahead_;
  bool is_building_ = false;
  double build_seconds_ = 0;
  /// The spans of this actor and its builders since the last `BatchDone`.
  Spans spans_;
};

}  // namespace

caf::actor spawn_device(caf::actor_system& system, DeviceSetup setup) {
  const bool shares_threads = setup.shares_threads;
  return spawn<DeviceActor>(system, shares_threads, std::move(setup));
}

caf::actor spawn_member(caf::actor_system& system, const MemberSetup& setup) {
  const auto& [config, log, parent, member, shard, device, contexts] = setup;
  const auto shard_executor = std::make_shared<ShardExecutor>(
      shard, opencl::make_shard_executor(shard, device, config, log, contexts));
  // A member gets a scheduler of its own, and so never waits for other simulations. Otherwise it
  // could hold the device while waiting for a peer that is itself waiting for the device.
  return spawn_device(
      system, {config.thread_sharing, parent, member, shard, shard_executor,
               std::make_shared<DeviceScheduler>(), !config.trace.empty(), shard_executor.get()});
}

}  // namespace pinion::actors
