#include "actors/host/callback_actor.hpp"

#include <fmt/format.h>

#include "actors/base/spin_wait.hpp"

namespace pinion::actors {
namespace {

using Clock = std::chrono::steady_clock;

class CallbackActor final : public Actor {
 public:
  CallbackActor(caf::actor_config& config, bool shares_threads, caf::actor_addr supervisor,
                HostCallback callback, std::shared_ptr<CallbackGate> gate)
      : Actor(config),
        supervisor_(std::move(supervisor)),
        callback_(std::move(callback)),
        gate_(std::move(gate)),
        spin_wait_(!shares_threads) {}

  caf::behavior make_behavior() override {
    return {[this](RunCallback& call) { schedule(std::move(call)); },
            [this](const Wake&) { run(std::exchange(delayed_, {})); },
            [this](const Quit&) { quit(); }};
  }

  /// Destroys the function inside a `CallbackScope`, because it may have captured the last handle
  /// to a simulation.
  void clean_up() override {
    const CallbackScope scope;
    callback_ = {};
  }

 private:
  void schedule(RunCallback call) {
    if (callback_.period_seconds == 0 || call.is_reset) return run(call);
    const Clock::time_point now = Clock::now();
    const Clock::time_point start = std::max(now, next_start_);
    next_start_ = start + std::chrono::ceil<Clock::duration>(
                              std::chrono::duration<double>(callback_.period_seconds));
    if (start == now) return run(call);
    delayed_ = std::move(call);
    wake_after(*this, start - now);
  }

  void run(const RunCallback& call) {
    CallbackDone done{call.callback};
    const auto fail = [&](std::string_view cause) {
      const std::int64_t time = call.time + (call.frames ? call.frames->count : 0);
      done.failure =
          fmt::format("{} failed {}: {}", callback_.title,
                      call.is_reset ? "in its reset hook" : fmt::format("at time {}", time), cause);
    };
    done.start = clock_seconds();
    try {
      if (!gate_->run_if_open([&] { done.reading = callback_.call(call); })) return;
    } catch (const std::exception& error) {
      fail(error.what());
    } catch (...) {
      fail("it threw something that is no std::exception");
    }
    done.seconds = clock_seconds() - done.start;
    post(supervisor_, std::move(done));
    spin_wait_.after_message(mailbox());
  }

  caf::actor_addr supervisor_;
  HostCallback callback_;
  std::shared_ptr<CallbackGate> gate_;
  SpinWait spin_wait_;
  Clock::time_point next_start_;
  RunCallback delayed_;
};

}  // namespace

caf::actor spawn_callback_actor(caf::actor_system& system, bool shares_threads,
                                caf::actor_addr supervisor, HostCallback callback,
                                std::shared_ptr<CallbackGate> gate) {
  shares_threads = shares_threads && !callback.own_thread;
  return spawn<CallbackActor>(system, shares_threads, shares_threads, std::move(supervisor),
                              std::move(callback), std::move(gate));
}

}  // namespace pinion::actors
