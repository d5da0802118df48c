#include "actors/device_actor.hpp"

#include <deque>
#include <set>
#include <utility>

#include "actors/stopwatch.hpp"

namespace pinion::actors {
namespace {

/// A notification adds about 50 µs, so work as short as this is polled instead.
constexpr double longest_poll_seconds = 100e-6;
/// PoCL drops the callback of a failed command, so overdue events are looked at anyway.
constexpr std::chrono::milliseconds watch_interval{200};

/// Building blocks, so it has a thread of its own, for as long as it takes.
void build(caf::event_based_actor* /*self*/, const std::shared_ptr<Executor>& executor,
           Prepared order, const caf::actor_addr& device) {
  const Stopwatch stopwatch;
  try {
    executor->prepare(order.phases);
  } catch (const std::exception& error) {
    order.failure = error.what();
  }
  order.seconds = stopwatch.seconds();
  post(device, std::move(order));
}

class DeviceActor final : public caf::event_based_actor {
 public:
  DeviceActor(caf::actor_config& config, caf::actor_addr supervisor,
              std::shared_ptr<const Plan> plan, std::shared_ptr<Executor> executor)
      : caf::event_based_actor(config),
        supervisor_(std::move(supervisor)),
        plan_(std::move(plan)),
        executor_(std::move(executor)) {}

  caf::behavior make_behavior() override {
    return {[this](RunBatch& order) { react([&] { waiting_.push_back(std::move(order.batch)); }); },
            [this](const BuildAhead& order) { react([&] { ahead_ = order.phase; }); },
            [this](const Prepared& done) { react([&] { note(done); }); },
            [this](const Wake& wake) {
              react([&] { is_watching_ = is_watching_ && !wake.is_from_timer; });
            },
            [this](const Quit&) { quit(); }};
  }

  /// Releasing the executor waits for the device and fills the program cache, so that too gets a
  /// thread of its own.
  void on_exit() override {
    const auto last_owner = std::make_shared<std::shared_ptr<Executor>>(std::move(executor_));
    system().spawn<caf::detached>([last_owner] { last_owner->reset(); });
  }

 private:
  /// Takes in a message, and then does all that has become possible.
  template <class TakeIn>
  void react(const TakeIn& take_in) {
    try {
      take_in();
      report_finished();
      start_waiting();
      if (!is_building_ && ahead_) start_building({{*std::exchange(ahead_, std::nullopt)}, true});
      if (in_flight_ > 0 && !std::exchange(is_watching_, true))
        delayed_send(this, watch_interval, Wake{true});
    } catch (const std::exception& error) {
      post(supervisor_, DeviceFailed{error.what()});
      quit();
    }
  }

  void note(const Prepared& done) {
    is_building_ = false;
    if (done.failure.empty()) prepared_.insert(done.phases.begin(), done.phases.end());
    if (done.is_ahead) return post(supervisor_, Built{done.failure});
    if (!done.failure.empty()) throw Error(done.failure);
    build_seconds_ += done.seconds;
  }

  void start_building(Prepared order) {
    is_building_ = true;
    system().spawn<caf::detached>(build, executor_, std::move(order), address());
  }

  void start_waiting() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      std::vector<PhaseId> missing = phases_of(waiting_.front(), *plan_);
      std::erase_if(missing, [&](PhaseId id) { return prepared_.contains(id); });
      if (!missing.empty()) {
        if (!is_building_) start_building({std::move(missing)});
        return;
      }
      if (in_flight_++ == 0) busy_ = {};
      executor_->submit(std::move(waiting_.front()));
      if (in_flight_ == 1 && last_seconds_ < 2 * longest_poll_seconds) poll_briefly();
      if (in_flight_ > 0) executor_->when_finished([device = address()] { post(device, Wake{}); });
    }
  }

  void poll_briefly() {
    for (const Stopwatch polling; in_flight_ > 0 && polling.seconds() < longest_poll_seconds;)
      report_finished();
  }

  void report_finished() {
    for (; in_flight_ > 0; --in_flight_) {
      const double seconds = busy_.seconds();
      std::optional<BatchResult> result = executor_->take_finished();
      if (!result) return;
      busy_ = {};
      last_seconds_ = seconds;
      post(supervisor_, BatchDone{std::move(*result), seconds, std::exchange(build_seconds_, 0),
                                  std::this_thread::get_id()});
    }
  }

  caf::actor_addr supervisor_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<Executor> executor_;
  std::deque<Batch> waiting_;
  int in_flight_ = 0;
  /// Runs from when the device could start on the oldest batch in flight.
  Stopwatch busy_;
  double last_seconds_ = 0;
  bool is_watching_ = false;

  std::set<PhaseId> prepared_;
  std::optional<PhaseId> ahead_;
  bool is_building_ = false;
  double build_seconds_ = 0;
};

}  // namespace

caf::actor spawn_device(caf::actor_system& system, bool shares_threads,
                        const caf::actor_addr& supervisor, std::shared_ptr<const Plan> plan,
                        std::shared_ptr<Executor> executor) {
  return spawn<DeviceActor>(system, shares_threads, supervisor, std::move(plan),
                            std::move(executor));
}

}  // namespace pinion::actors
