#include "actors/device/device_actor.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>
#include <utility>

#include "actors/base/spinning.hpp"

namespace pinion::actors {
namespace {

/// PoCL drops the callback of a failed command, so overdue events are looked at anyway.
constexpr std::chrono::milliseconds watch_interval{200};

/// Building blocks, so it has a thread of its own, for as long as it takes.
void build(caf::event_based_actor* /*self*/, const std::shared_ptr<Executor>& executor,
           Prepared order, const caf::actor_addr& device) {
  const Stopwatch stopwatch;
  try {
    order.spans = executor->prepare(order.phases);
  } catch (const std::exception& error) {
    order.failure = error.what();
  }
  order.seconds = stopwatch.seconds();
  post(device, std::move(order));
}

/// Waits for the device, and fills the program cache. An executor whose device does not stop is
/// leaked, which is the only safe thing to do with it.
void release(caf::event_based_actor* /*self*/, std::shared_ptr<Executor> executor) {
  if (!executor->wind_down()) new std::shared_ptr<Executor>(std::move(executor));
}

class DeviceActor final : public caf::event_based_actor, private DeviceSetup {
 public:
  DeviceActor(caf::actor_config& config, DeviceSetup setup)
      : caf::event_based_actor(config), DeviceSetup(std::move(setup)) {}

  caf::behavior make_behavior() override {
    return {[this](RunBatch& order) { react([&] { waiting_.push_back(std::move(order)); }); },
            [this](const BuildAhead& order) { react([&] { ahead_ = order.phase; }); },
            [this](const Peers& peers) {
              courier->connect(
                  [peers](Parcels parcels) {
                    const caf::actor_addr& peer = peers.all.at(parcels.to);
                    post(peer, std::move(parcels));
                  },
                  waker());
            },
            [this](Parcels& parcels) { react([&] { courier->receive(std::move(parcels)); }); },
            [this](const Prepared& done) { react([&] { note(done); }); },
            [this](const Wake& wake) {
              react([&] { is_watching_ = is_watching_ && !wake.is_from_timer; });
            },
            [this](const Quit&) { react([&] { is_quitting_ = true; }); }};
  }

  void on_exit() override {
    turns->leave(id());
    system().spawn<caf::detached>(release, std::move(executor));
  }

 private:
  /// Takes in a message, and then does all that has become possible.
  template <class TakeIn>
  void react(const TakeIn& take_in) {
    try {
      take_in();
      if (!is_quitting_) proceed();
    } catch (const std::exception& error) {
      tell(DeviceFailed{error.what()});
      is_quitting_ = true;
    }
    // The executor cannot be released while a builder has it.
    if (is_quitting_ && !is_building_) quit();
  }

  void proceed() {
    report_finished();
    start_waiting();
    if (!is_building_ && ahead_) start_building({{*std::exchange(ahead_, std::nullopt)}, true});
    if (!(in_flight_.empty() && waiting_.empty()) && !std::exchange(is_watching_, true))
      delayed_send(this, watch_interval, Wake{true});
    lingering_.after_message(mailbox(), [&] { report_finished(); });
  }

  template <class News>
  void tell(News news) {
    post(supervisor, FromDevice{generation, std::move(news)});
  }

  [[noreturn]] void fail(const std::string& cause, const RunBatch& order) const {
    throw Error(fmt::format("{} ({})", cause, describe_work(order.batch, *plan)));
  }

  void note(const Prepared& done) {
    is_building_ = false;
    spans_.insert(spans_.end(), done.spans.begin(), done.spans.end());
    const bool is_first = prepared_.empty();
    if (done.failure.empty()) prepared_.insert(done.phases.begin(), done.phases.end());
    if (done.is_ahead) return tell(Built{done.failure});
    if (!done.failure.empty()) fail(done.failure, waiting_.front());
    if (is_first) tell(Opened{executor->channel_memory()});
    build_seconds_ += done.seconds;
  }

  void start_building(Prepared order) {
    system().spawn<caf::detached>(build, executor, std::move(order), address());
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
      if (waiting_.front().takes_turn && !turns->take(id(), waker())) return;
      in_flight_.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
      submit(in_flight_.back());
    }
  }

  void submit(const RunBatch& order) {
    const bool is_alone = in_flight_.size() == 1;
    if (is_alone) busy_ = {};
    try {
      const double start = clock_seconds();
      executor->submit(order.batch);
      if (is_traced)
        spans_.push_back({"device actor", "enqueue a batch", {}, start, clock_seconds()});
    } catch (const std::exception& error) {
      fail(error.what(), order);
    }
    // A notification adds about 50 µs, so short work is polled instead.
    if (is_alone && last_seconds_ < 2 * longest_spin_seconds) {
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
      } catch (const std::exception& error) {
        fail(error.what(), in_flight_.front());
      }
      if (!result) return;
      busy_ = {};
      last_seconds_ = seconds;
      std::ranges::move(std::exchange(spans_, {}), std::back_inserter(result->spans));
      tell(BatchDone{std::move(*result), seconds, std::exchange(build_seconds_, 0),
                     std::this_thread::get_id()});
      if (in_flight_.front().takes_turn) turns->give_back(id(), seconds);
    }
  }

  std::deque<RunBatch> waiting_;
  std::deque<RunBatch> in_flight_;
  /// Runs from when the device could start on the oldest batch in flight.
  Stopwatch busy_;
  double last_seconds_ = 0;
  bool is_watching_ = false;
  bool is_quitting_ = false;
  Lingering lingering_{!shares_threads};

  std::set<PhaseId> prepared_;
  std::optional<PhaseId> ahead_;
  bool is_building_ = false;
  double build_seconds_ = 0;
  /// Its own and its builders', since the last answer.
  Spans spans_;
};

}  // namespace

caf::actor spawn_device(caf::actor_system& system, DeviceSetup setup) {
  const bool shares_threads = setup.shares_threads;
  return spawn<DeviceActor>(system, shares_threads, std::move(setup));
}

caf::actor spawn_member(caf::actor_system& system, const MemberSetup& setup) {
  const auto& [config, log, owner, member, share, device, contexts] = setup;
  const auto courier =
      std::make_shared<Courier>(share, opencl::make_executor(share, device, config, log, contexts));
  // It takes no turns: while it held one, it could be waiting for a peer that waits for a turn.
  return spawn_device(system, {config.thread_sharing, owner, member, share, courier,
                               std::make_shared<Turns>(), !config.trace.empty(), courier.get()});
}

}  // namespace pinion::actors
