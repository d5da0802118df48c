// Written against release 0.1.0. It must not be edited to suit a later one.
// It sends each of the supervisor's messages from a user's own actor system.
#include <caf/all.hpp>
#include <cstdlib>
#include <future>
#include <iostream>
#include <pinion/pinion.hpp>
#include <pinion/supervisor.hpp>

using namespace pinion;

#define CHECK(...) \
  if (!(__VA_ARGS__)) fail("line " + std::to_string(__LINE__) + ": " #__VA_ARGS__)

[[noreturn]] static void fail(const std::string& what) {
  std::cerr << "service.cpp failed: " << what << '\n';
  std::_Exit(1);
}

template <class Answer, class Message>
static Answer ask(caf::scoped_actor& self, const Supervisor& supervisor, Message message) {
  Answer answer{};
  self->request(supervisor, caf::infinite, message)
      .receive([&](const Answer& given) { answer = given; },
               [](const caf::error& error) { fail(message_of(error)); });
  return answer;
}

int main() {
  Circuit circuit;
  const State n = circuit.state("n", 0.0);
  n.set_next(n + circuit.param("rate", 1.0));

  std::promise<double> sampled;
  caf::actor_system_config settings;
  caf::actor_system system(settings);
  caf::scoped_actor self(system);
  const Runtime runtime({.execution_mode = {ExecutionMode::seq}});
  const Supervisor counter = spawn_supervisor(system, runtime, circuit);
  const SubscriberActor listener = system.spawn([&]() -> SubscriberActor::behavior_type {
    return {[&](const Reply& reply) {
      for (const Sample& one : reply.recordings.at(0))
        if (one.time == 4) sampled.set_value(one.value.scalar());
    }};
  });

  const auto lease = ask<messages::Unsubscribe>(
      self, counter, messages::Subscribe{.recordings = {{"n", 2}}, .subscriber = listener});
  const Request turn{.sets = {{"rate", 3.0}}, .steps = 5, .reads = {"n"}};
  CHECK(ask<Reply>(self, counter, turn).reads.at(0).scalar() == 15);
  CHECK(sampled.get_future().get() == 12);
  self->send(counter, messages::Unsubscribe{.number = lease.number});
  CHECK(ask<Reply>(self, counter, messages::Wait{}).time == 5);
  CHECK(ask<Reply>(self, counter, messages::Stop{}).time == 5);
  CHECK(ask<Status>(self, counter, messages::GetStatus{}).time == 5);
  CHECK(ask<messages::Fields>(self, counter, messages::GetFields{}).all.size() == 2);
  self->request(counter, caf::infinite, Request{.reads = {"absent"}})
      .receive([](const Reply&) { fail("an unknown field was read"); },
               [](const caf::error& error) {
                 CHECK(error.category() == caf::atom("pinion") && !message_of(error).empty());
                 CHECK(ErrorCode{error.code()} == ErrorCode::bad_input);
               });
  static_assert(int(ErrorCode::bad_input) == 1 && int(ErrorCode::failed) == 2);
  self->send_exit(listener, caf::exit_reason::user_shutdown);
}
