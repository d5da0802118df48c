// The typed actor, in an actor system that the test owns.
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <pinion/supervisor.hpp>

#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

template <class Answer, class Message>
Answer ask(const caf::scoped_actor& self, const Supervisor& supervisor, Message message) {
  Answer answer;
  self->request(supervisor, caf::infinite, std::move(message))
      .receive([&](const Answer& received) { answer = received; },
               [](const caf::error& error) {
                 throw Error("code " + std::to_string(error.code()) + ": " + message_of(error));
               });
  return answer;
}

}  // namespace

TEST_CASE("a service drives the supervisor by messages, and it ends with its last handle") {
  for (const Config& config : thread_policies(interpreter_config())) {
    EventLog<std::int64_t> times;
    caf::actor_system_config settings;
    settings.set("scheduler.max-threads", 1);
    caf::actor_system system(settings);
    const caf::scoped_actor self(system);
    Circuit circuit;
    const State c = circuit.state("c", 0.0);
    c.set_next(on_host("step", c + circuit.param("gain", 1.0),
                       [](double x) { return x >= 0 ? x : throw Error("negative"); }));
    const Supervisor supervisor = spawn_supervisor(system, Runtime(config), circuit);

    CHECK(ask<messages::Fields>(self, supervisor, messages::GetFields{}).all.size() == 2);
    const auto listen = [&](std::size_t recording) -> SubscriberActor::behavior_type {
      return {[&, recording](const Reply& reply) {
        for (const Sample& sample : reply.recordings[recording]) times.add(sample.time);
      }};
    };
    const SubscriberActor listener = system.spawn(listen, std::size_t{0});
    const auto cancel =
        ask<messages::Unsubscribe>(self, supervisor, messages::Subscribe{{{"c", 2}}, listener});
    const Request request{.sets = {{"gain", 3.0}}, .steps = 5, .reads = {"c"}};
    CHECK(ask<Reply>(self, supervisor, request).reads[0].scalar() == 15);
    self->send(supervisor, cancel);
    CHECK(ask<Reply>(self, supervisor, request).time == 10);
    CHECK(times.entries() == std::vector<std::int64_t>{0, 2, 4});

    check_mentions(error_of([&] { ask<Reply>(self, supervisor, Request{.reads = {"d"}}); }),
                   {"code 1", "'d'"});
    ask<Reply>(self, supervisor, Request{.sets = {{"gain", -4.0}}, .run = true});
    check_mentions(error_of([&] { ask<Reply>(self, supervisor, messages::Wait{}); }),
                   {"code 2", "negative"});

    // A subscriber that has ended holds nothing up.
    ask<Reply>(self, supervisor, Request{.sets = {{"gain", 0.0}}, .reset = true});
    ask<messages::Unsubscribe>(self, supervisor, messages::Subscribe{{{"c", 1}}, listener});
    self->send_exit(listener, caf::exit_reason::user_shutdown);
    ask<Reply>(self, supervisor, Request{.steps = 20, .run = true});
    CHECK(ask<Status>(self, supervisor, messages::GetStatus{}).is_running);
    CHECK(ask<Reply>(self, supervisor, messages::Stop{}).time >= 20);
    ask<Reply>(self, supervisor, Request{.run = true});
  }
}

}  // namespace pinion::testing
