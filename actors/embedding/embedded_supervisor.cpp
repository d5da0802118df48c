// A supervisor that also takes the public messages, from the actors of the embedding program.
#include <caf/typed_behavior.hpp>
#include <caf/typed_response_promise.hpp>

#include "actors/embedding/errors.hpp"
#include "actors/embedding/tasks.hpp"
#include "actors/supervisor/supervisor_actor.hpp"

namespace pinion {
namespace actors {
namespace {

#if CAF_MAJOR_VERSION > 0
/// These are registered before `main` for the same reason as the private messages are.
[[maybe_unused]] const bool has_registered_messages = [] {
  caf::init_global_meta_objects<caf::id_block::pinion>();
  return true;
}();
#endif

template <class Answer>
using Promise = caf::typed_response_promise<Answer>;

class EmbeddedSupervisor final : public SupervisorActor {
 public:
  /// `runtime` starts the simulations that a gradient needs.
  EmbeddedSupervisor(caf::actor_config& config, const SupervisorSetup& setup,
                     const Runtime& runtime, const Circuit& circuit)
      : SupervisorActor(config, setup),
        link_(std::make_shared<SupervisorLink>(
            runtime, setup, circuit,
            [self = address()](LinkMessage message) { post(self, std::move(message)); })) {}

  caf::behavior make_behavior() override {
    Supervisor::behavior_type protocol{
        [this](Request& request) {
          if (request.steps > 0) monitor_sender();
          return ask([&, key = RequestKey{caller(), request.id}](Respond respond) {
            return Submission{std::move(request), key, std::move(respond)};
          });
        },
        [this](messages::Stop) {
          tasks_->cancel_gradients();
          return ask([](Respond respond) { return StopMessage{std::move(respond)}; });
        },
        [this](messages::Wait) {
          monitor_sender();
          return ask([key = RequestKey{caller(), 0}](Respond respond) {
            return WaitMessage{key, std::move(respond)};
          });
        },
        [this](messages::GetStatus) { return coordinator().report().status; },
        [this](messages::GetFields) { return messages::Fields{link_->fields()}; },
        [this](const messages::Subscribe& message) { return subscribe(message); },
        [this](messages::Unsubscribe message) { unsubscribe(message.number); },
        [this](const messages::Cancel& message) {
          return ask([&, from = id_of(or_sender(message.sender))](Respond respond) {
            return cancelling({from, message.id, false, std::move(respond)});
          });
        },
        [this](const messages::Watch& message) { watch_for(or_sender(message.watcher)); },
        [this](const messages::Unwatch& message) { watchers_.erase(or_sender(message.watcher)); },
        [this](messages::GetProfile) { return link_->profiler().total(); },
        [this](messages::GetGraph) { return link_->graph(); },
        [this](const messages::Move& message) { return start_task<Reply>(message); },
        [this](const messages::GetGradient& message) {
          monitor_sender();
          return start_task<Gradient>(message);
        }};
    const caf::message_handler own{[](const Invoke& invoke) { invoke.function(); }};
    const caf::message_handler from_services(protocol.unbox().as_behavior_impl());
    return ignoring_errors(*this, handlers().or_else(from_services).or_else(own));
  }

  void clean_up() override {
    const CallbackScope scope;
    tasks_.reset();
    SupervisorActor::clean_up();
    monitors_.clear();
    subscribers_.clear();
    link_.reset();
  }

 private:
  caf::actor_addr sender() { return caf::actor_cast<caf::actor_addr>(current_sender()); }
  caf::actor_addr or_sender(const caf::actor_addr& named) { return named ? named : sender(); }
  Caller caller() { return id_of(sender()); }
  static Caller id_of(const caf::actor_addr& actor) { return actor ? actor.id() : 0; }

  /// Returns a function that fulfils a promise with a variant's `Answer` or its exception.
  template <class Answer>
  static auto delivering_to(Promise<Answer> promise) {
    return [promise](auto result) mutable {
      if (auto* answer = std::get_if<Answer>(&result)) {
        promise.deliver(std::move(*answer));
      } else {
        promise.deliver(to_error(std::get<std::exception_ptr>(result)));
      }
    };
  }

  /// Handles the message that `make` builds from a response function. That function answers the CAF
  /// request that is being processed.
  template <class Make>
  Promise<Reply> ask(const Make& make) {
    auto promise = make_response_promise<Reply>();
    react({make(delivering_to(promise))});
    return promise;
  }

  template <class Answer, class Message>
  Promise<Answer> start_task(const Message& message) {
    const Caller from = caller();
    auto promise = make_response_promise<Answer>();
    tasks_->start(from, message, delivering_to(promise));
    return promise;
  }

  // Cancelling

  void monitor_sender() { monitor_actor(sender()); }

  /// Arranges that an actor's steps and its watch end with it.
  void monitor_actor(const caf::actor_addr& actor) {
    if (!actor || monitors_.contains(actor)) return;
    const Invoke forget{[this, actor] {
      monitors_.erase(actor);
      watchers_.erase(actor);
      react({cancelling({.caller = actor.id(), .has_caller_ended = true})});
    }};
    monitors_.try_emplace(actor, actor, [self = address(), forget] { post(self, forget); });
  }

  /// Cancels the tasks that a message selects, and returns the message for the coordinator.
  CancelMessage cancelling(CancelMessage message) {
    if (!tasks_->cancel(message) || !message.respond) return message;
    message.respond = [respond = std::move(message.respond)](Outcome outcome) {
      std::get<Reply>(outcome).is_cancelled = true;
      respond(std::move(outcome));
    };
    return message;
  }

  // Subscribers and watchers

  Promise<messages::Unsubscribe> subscribe(const messages::Subscribe& message) {
    const Caller from = caller();
    auto promise = make_response_promise<messages::Unsubscribe>();
    const SubscriberId id = link_->new_id();
    subscribers_[id] = message.subscriber;
    const auto respond = [=, this](Outcome outcome) mutable {
      if (const auto* failure = std::get_if<std::exception_ptr>(&outcome)) {
        promise.deliver(to_error(*failure));
        post(address(), messages::Unsubscribe{id});
      } else {
        promise.deliver(messages::Unsubscribe{id});
      }
    };
    react({SubscribeCallbackMessage{{id, message.recordings, from, respond}, {}}});
    return promise;
  }

  void unsubscribe(SubscriberId id) {
    subscribers_.erase(id);
    react({UnsubscribeMessage{id}});
  }

  /// A subscriber that has ended, or that answers with an error, is unsubscribed.
  void send_to_subscriber(SubscriberId id, Reply&& delivery) override {
    const auto found = subscribers_.find(id);
    if (found == subscribers_.end() || !found->second)
      return post(address(), messages::Unsubscribe{id});
    request_from(*this, found->second, std::move(delivery))
        .then(
            [=, this, sent = clock_seconds()] {
              react(CallbackDone{.callback = {CallbackId::subscriber, id},
                                 .start = sent,
                                 .seconds = clock_seconds() - sent});
            },
            [=, this](const caf::error&) { unsubscribe(id); });
  }

  void watch_for(const caf::actor_addr& watcher) {
    if (!watcher || !watchers_.insert(watcher).second) return;
    monitor_actor(watcher);
    if (const auto failure = coordinator().announced_failure()) post(watcher, *failure);
  }

  void announce(const SimulationFailure& failure) override {
    for (const caf::actor_addr& watcher : watchers_) post(watcher, failure);
  }

  std::shared_ptr<SupervisorLink> link_;
  std::map<caf::actor_addr, Monitor> monitors_;
  std::set<caf::actor_addr> watchers_;
  std::map<SubscriberId, SubscriberActor> subscribers_;
  std::optional<Tasks> tasks_{std::in_place, *this, link_,
                              [this](LinkMessage message) { react(std::move(message)); }};
};

}  // namespace
}  // namespace actors

Supervisor spawn_supervisor(caf::actor_system& system, const Runtime& runtime,
                            const Circuit& circuit) {
  using actors::RuntimeContext;
  const actors::SupervisorSetup setup(
      runtime, circuit,
      actors::compile(circuit, runtime.config(), RuntimeContext::of(runtime).log()));
  const caf::actor supervisor = actors::spawn<actors::EmbeddedSupervisor>(
      system, setup.compiled.config.thread_sharing, setup,
      RuntimeContext::in_system(runtime, system), circuit);
  actors::post(supervisor, actors::LinkMessage{actors::Submission{
                               {.reset = true}, {}, [](const actors::Outcome&) {}}});
  return caf::actor_cast<Supervisor>(supervisor);
}

}  // namespace pinion
