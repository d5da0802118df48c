// A handle to a supervisor actor, for code that does not include CAF.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <pinion/pullback.hpp>

#include "actors/base/link_message.hpp"
#include "actors/compile/compile.hpp"
#include "actors/supervisor/runtime_context.hpp"
#include "actors/supervisor/supervisor_setup.hpp"

namespace pinion::actors {

/// Sends a supervisor requests, and does the work for it that blocks.
class SupervisorLink : public std::enable_shared_from_this<SupervisorLink> {
 public:
  using Send = std::function<void(LinkMessage)>;

  /// What a simulation keeps between its gradients, which take turns.
  struct Gradients {
    std::mutex turn;
    std::optional<Pullback> latest;
    /// Whether the simulation has moved away from the devices of `latest`.
    std::atomic<bool> is_stale = false;
  };

  /// Links to a supervisor that is owned elsewhere.
  SupervisorLink(const Runtime& runtime, const SupervisorSetup& setup, const Circuit& circuit,
                 Send send);
  /// Starts a supervisor that ends with the link, and keeps its actor system alive.
  SupervisorLink(const Runtime& runtime, SupervisorSetup setup, const Circuit& circuit);
  ~SupervisorLink();
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  /// Starts and resets a circuit that is already compiled. If the device fails during that reset,
  /// it falls back to the next place.
  static Simulation launch(const Runtime& runtime, const Circuit& circuit, Compiled compiled,
                           const std::shared_ptr<const Checkpoint>& start = {});
  static const SupervisorLink& of(const Simulation& simulation) { return *simulation.link_; }

  void send(LinkMessage message) const { send_(std::move(message)); }
  /// Sends the message that `make` builds from a response function. The future gets what `extract`
  /// takes from the reply, and cancels the request that has this key.
  template <class Make, class Extract = std::identity>
  auto ask(const RequestKey& key, const Make& make, Extract extract = {}) const;
  Future<StatusReport> report() const;
  /// Returns a number that no other request or subscriber of this link has.
  std::uint64_t new_id() const { return ++last_id_; }

  /// Compiles the circuit, as it was when launched, for other devices.
  std::shared_ptr<Compiled> compile_for(const Placement& placement) const;
  /// Moves the simulation to a plan from `compile_for`, past the hold with this key if there is
  /// one.
  Reply move_to(const Placement& placement, std::shared_ptr<Compiled> destination,
                const RequestKey& hold = {});
  /// Returns a runtime that launches where the simulation is now, and in its precision.
  Runtime runtime() const;

  const std::vector<FieldInfo>& fields() const { return fields_; }
  const Circuit& circuit() const { return circuit_; }
  Gradients& gradients() { return gradients_; }
  /// Returns a token for the next call of `request_stop`.
  std::stop_token stop_token() const;
  void request_stop();
  const Profiler& profiler() const { return *profiler_; }
  CircuitGraph graph() const;

 private:
  std::shared_ptr<detail::Cancellation> cancellation_for(const RequestKey& key) const;

  /// Is null unless the link owns its supervisor.
  std::shared_ptr<caf::actor_system> system_;
  Runtime runtime_;
  /// Guards `config_` and `stop_`.
  mutable std::mutex mutex_;
  Config config_;
  std::stop_source stop_;
  Log log_;
  Circuit circuit_;
  std::vector<FieldInfo> fields_;

  std::shared_ptr<CallbackGate> gate_;
  std::shared_ptr<Profiler> profiler_;
  Send send_;
  mutable std::atomic<std::uint64_t> last_id_ = 0;
  Gradients gradients_;
};

/// Returns a future, and the response function that gives it what `extract` takes from the reply.
template <class Extract>
auto make_response(std::shared_ptr<detail::Cancellation> cancellation, Extract extract) {
  using Result = std::remove_reference_t<std::invoke_result_t<Extract, Reply>>;
  const auto promise = std::make_shared<std::promise<Result>>();
  Future<Result> future(promise->get_future(), cancellation);
  Respond respond = [promise, cancellation = std::move(cancellation), extract](Outcome outcome) {
    auto* reply = std::get_if<Reply>(&outcome);
    if (reply == nullptr) return promise->set_exception(std::get<std::exception_ptr>(outcome));
    if (cancellation) cancellation->has_happened = reply->is_cancelled;
    if constexpr (std::is_void_v<Result>) {
      extract(std::move(*reply));
      promise->set_value();
    } else {
      promise->set_value(extract(std::move(*reply)));
    }
  };
  return std::pair(std::move(future), std::move(respond));
}

template <class Make, class Extract>
auto SupervisorLink::ask(const RequestKey& key, const Make& make, Extract extract) const {
  auto [future, respond] = make_response(cancellation_for(key), std::move(extract));
  send({make(std::move(respond))});
  return std::move(future);
}

}  // namespace pinion::actors
