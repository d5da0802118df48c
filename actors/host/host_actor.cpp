#include "actors/host/host_actor.hpp"

#include <fmt/format.h>

#include "actors/base/spinning.hpp"

namespace pinion::actors {
namespace {

using Clock = std::chrono::steady_clock;

class HostActor final : public caf::event_based_actor {
 public:
  HostActor(caf::actor_config& config, bool shares_threads, caf::actor_addr supervisor, Host host,
            std::shared_ptr<Gate> gate)
      : caf::event_based_actor(config),
        supervisor_(std::move(supervisor)),
        host_(std::move(host)),
        gate_(std::move(gate)),
        lingering_(!shares_threads) {}

  caf::behavior make_behavior() override {
    return {[this](CallHost& call) { take(std::move(call)); },
            [this](const Wake&) { run(std::exchange(delayed_, {})); },
            [this](const Quit&) { quit(); }};
  }

  /// What the function has captured may be the last handle to a simulation.
  void on_exit() override {
    const CallbackScope scope;
    host_ = {};
  }

 private:
  void take(CallHost call) {
    if (host_.period_seconds == 0 || call.is_reset) return run(call);
    const Clock::time_point now = Clock::now();
    const Clock::time_point start = std::max(now, next_start_);
    next_start_ = start + std::chrono::ceil<Clock::duration>(
                              std::chrono::duration<double>(host_.period_seconds));
    if (start == now) return run(call);
    delayed_ = std::move(call);
    delayed_send(this, start - now, Wake{true});
  }

  void run(const CallHost& call) {
    HostDone done{call.host};
    const auto fail = [&](std::string_view cause) {
      done.failure = fmt::format(
          "{} failed {}: {}", host_.title,
          call.is_reset ? "in its reset hook" : fmt::format("at time {}", call.time), cause);
    };
    done.start = clock_seconds();
    try {
      if (!gate_->pass([&] { done.reading = host_.call(call); })) return;
    } catch (const std::exception& error) {
      fail(error.what());
    } catch (...) {
      fail("it threw something that is no std::exception");
    }
    done.seconds = clock_seconds() - done.start;
    post(supervisor_, std::move(done));
    lingering_.after_message(mailbox());
  }

  caf::actor_addr supervisor_;
  Host host_;
  std::shared_ptr<Gate> gate_;
  Lingering lingering_;
  Clock::time_point next_start_;
  CallHost delayed_;
};

}  // namespace

caf::actor spawn_host(caf::actor_system& system, bool shares_threads, caf::actor_addr supervisor,
                      Host host, std::shared_ptr<Gate> gate) {
  shares_threads = shares_threads && !host.own_thread;
  return spawn<HostActor>(system, shares_threads, shares_threads, std::move(supervisor),
                          std::move(host), std::move(gate));
}

}  // namespace pinion::actors
