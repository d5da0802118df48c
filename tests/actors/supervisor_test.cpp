// The typed actor, in an actor system that the test owns.
#include <caf/scoped_actor.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <pinion/supervisor.hpp>
#include <random>

#include "actors/base/caf.hpp"
#include "tests/support/host_code.hpp"

#if CAF_MAJOR_VERSION == 0
// A program for the first release may have allowed this itself.
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::Profile)
#endif

namespace pinion::testing {
namespace {

[[noreturn]] void throw_with_code(const caf::error& error) {
  throw Error("code " + std::to_string(error.code()) + ": " + message_of(error));
}

/// Waits for the answer to a request that has been sent.
template <class Answer, class Pending>
Answer answer_to(Pending& pending) {
  Answer answer;
  std::move(pending).receive([&](const Answer& received) { answer = received; }, throw_with_code);
  return answer;
}

/// An actor of the service, as a client of one supervisor.
class Client {
 public:
  explicit Client(Supervisor supervisor)
      : self_(supervisor.home_system()), supervisor_(std::move(supervisor)) {}

  template <class Message>
  auto begin(Message message) const {
    return actors::request_from(*self_, supervisor_, std::move(message));
  }
  template <class Answer = Reply, class Message>
  Answer ask(Message message) const {
    auto pending = begin(std::move(message));
    return answer_to<Answer>(pending);
  }
  template <class Message>
  void tell(Message message) const {
    begin(std::move(message)).receive([] {}, throw_with_code);
  }
  Status status() const { return ask<Status>(messages::GetStatus{}); }
  void wait_for_more_steps() const {
    REQUIRE(eventually([&, start = status().time] { return status().time > start; }));
  }
  SimulationFailure next_failure() const {
    SimulationFailure failure;
    self_->receive([&](const SimulationFailure& received) { failure = received; });
    return failure;
  }
  const caf::scoped_actor& self() const { return self_; }

 private:
  caf::scoped_actor self_;
  Supervisor supervisor_;
};

/// Returns a circuit whose state "c" grows by the param "gain", in a CPU kernel that refuses
/// negative numbers.
Circuit fragile_counter() {
  Circuit circuit;
  const State c = circuit.state("c", 0.0);
  c.set_next(on_host("step", c + circuit.param("gain", 1.0),
                     [](double x) { return x >= 0 ? x : throw Error("negative"); }));
  return circuit;
}

/// Returns a circuit whose loss after t steps is 8 gain^t.
Circuit growing_line() {
  Circuit circuit;
  const State u = circuit.state("u", circuit.full({8}, 1));
  u.set_next(u * circuit.param("gain", 1.0));
  circuit.probe("loss", field_reduce_sum(u));
  return circuit;
}

/// Runs a test under each thread policy, in a system with one scheduler thread. The system then
/// waits for all actors, which must end with the supervisor's last handle.
void with_supervisors(const Circuit& circuit, const std::function<void(const Supervisor&)>& test,
                      const Config& base = interpreter_config()) {
  for (const Config& config : thread_policies(base)) {
    actors::OwnedSystem own(1);
    test(spawn_supervisor(own.system(), Runtime(config), circuit));
  }
}

SubscriberActor listen(caf::actor_system& system, EventLog<std::string>& events) {
  const auto behaviour = [&events](std::size_t recording) -> SubscriberActor::behavior_type {
    return {[&events, recording](const Reply& reply) {
      for (const Sample& sample : reply.recordings.at(recording))
        events.add(std::to_string(sample.time));
      if (reply.failure) events.add(reply.failure->reason);
    }};
  };
  return system.spawn(behaviour, std::size_t{0});
}

}  // namespace

TEST_CASE("a service drives the supervisor by messages, and it ends with its last handle") {
  with_supervisors(fragile_counter(), [](const Supervisor& supervisor) {
    EventLog<std::string> times;
    const Client client(supervisor);
    CHECK(client.ask<messages::Fields>(messages::GetFields{}).all.size() == 2);
    const SubscriberActor listener = listen(supervisor.home_system(), times);
    const auto cancel =
        client.ask<messages::Unsubscribe>(messages::Subscribe{{{"c", 2}}, listener});
    const Request request{.sets = {{"gain", 3.0}}, .steps = 5, .reads = {"c"}};
    CHECK(client.ask(request).reads[0].scalar() == 15);
    client.tell(cancel);
    CHECK(client.ask(request).time == 10);
    CHECK(times.entries() == std::vector<std::string>{"0", "2", "4"});

    check_mentions(error_of([&] { client.ask(Request{.reads = {"d"}}); }), {"code 1", "'d'"});
    client.ask(Request{.sets = {{"gain", -4.0}}, .run = true});
    check_mentions(error_of([&] { client.ask(messages::Wait{}); }), {"code 2", "negative"});

    // A subscriber that has ended holds nothing up.
    client.ask(Request{.sets = {{"gain", 0.0}}, .reset = true});
    client.ask<messages::Unsubscribe>(messages::Subscribe{{{"c", 1}}, listener});
    client.self()->send_exit(listener, caf::exit_reason::user_shutdown);
    client.ask(Request{.steps = 20, .run = true});
    CHECK(client.status().is_running);
    CHECK(client.ask(messages::Stop{}).time >= 20);

    // CAF sends an error to the supervisor when a client has no handler for an answer.
    actors::post(caf::actor_cast<caf::actor>(supervisor),
                 caf::make_error(caf::sec::unexpected_message));
    client.ask(Request{.run = true});
  });
  CHECK_FALSE(code_of(caf::make_error(caf::sec::request_timeout)));
  CHECK_FALSE(code_of({}));
}

TEST_CASE("times and gradients that would overflow are refused") {
  const Simulation simulation = Runtime(interpreter_config()).launch(growing_line());
  const std::int64_t most = std::numeric_limits<std::int64_t>::max();
  check_mentions(error_of([&] { simulation.submit({.time = most}).get(); }), {"2^62"});
  check_mentions(error_of([&] { simulation.gradient(most, "loss", {"u"}); }), {"2^60"});
}

TEST_CASE("a Cancel message ends the requests of one sender that have its id") {
  with_supervisors(fragile_counter(), [](const Supervisor& supervisor) {
    const Client client(supervisor);
    const Client other(supervisor);
    auto first = client.begin(Request{.steps = forever, .reads = {"c"}, .id = 1});
    client.wait_for_more_steps();
    auto second = client.begin(Request{.steps = forever, .id = 2});
    auto third = client.begin(Request{.sets = {{"gain", 7.0}}, .id = 3});
    CHECK_FALSE(other.ask(messages::Cancel{1}).is_cancelled);
    CHECK_FALSE(client.ask(messages::Cancel{4}).is_cancelled);
    CHECK(client.status().is_stepping);

    const Reply answer = client.ask(messages::Cancel{1});
    const Reply reply = answer_to<Reply>(first);
    CHECK((answer.is_cancelled && answer.time == reply.time && answer.steps == reply.time));
    CHECK((reply.is_cancelled && reply.reads[0].scalar() == reply.steps));
    client.wait_for_more_steps();

    CHECK(other.ask(messages::Cancel{.sender = client.self().address()}).is_cancelled);
    CHECK(answer_to<Reply>(second).steps > 0);
    CHECK(answer_to<Reply>(third).is_cancelled);
    CHECK(other.ask(Request{.reads = {"gain"}}).reads[0].scalar() == 1);
    CHECK_FALSE(client.status().is_stepping);
  });
}

TEST_CASE("the steps of a sender end with it, but not its sets, its run or anonymous steps") {
  with_supervisors(fragile_counter(), [](const Supervisor& supervisor) {
    const Client client(supervisor);
    {
      const Client doomed(supervisor);
      std::ignore = doomed.begin(Request{.steps = forever});
      std::ignore = doomed.begin(Request{.steps = forever});
      std::ignore = doomed.begin(Request{.sets = {{"gain", 2.0}}, .run = true});
      std::ignore = doomed.begin(messages::Wait{});
      client.wait_for_more_steps();
    }
    CHECK(client.ask(Request{.steps = 1, .reads = {"gain"}}).reads[0].scalar() == 2);
    CHECK(client.status().is_running);
    const std::int64_t time = client.ask(messages::Stop{}).time;
    actors::post(supervisor, Request{.steps = 30});
    CHECK(client.ask(Request{.steps = 1}).time == time + 31);
  });
}

TEST_CASE("subscriber actors and watchers are told of each failure") {
  with_supervisors(fragile_counter(), [](const Supervisor& supervisor) {
    EventLog<std::string> events;
    const Client client(supervisor);
    const Client watcher(supervisor);
    const SubscriberActor listener = listen(supervisor.home_system(), events);
    client.ask<messages::Unsubscribe>(messages::Subscribe{{{"c", 2}}, listener});
    client.tell(messages::Watch{watcher.self().address()});
    watcher.tell(messages::Watch{});
    const auto fail_after = [&](double steps) {
      client.ask(
          Request{.sets = {{"gain", -1.0}}, .reset = true, .writes = {{"c", steps}}, .run = true});
    };

    fail_after(3);
    const SimulationFailure failure = watcher.next_failure();
    CHECK(failure.time == 3);
    check_mentions(failure.reason, {"'step'", "negative"});
    REQUIRE(eventually([&] { return events.size() == 4; }));
    CHECK(events.entries() == std::vector<std::string>{"0", "0", "2", failure.reason});
    client.tell(messages::Watch{});
    CHECK(client.next_failure().reason == failure.reason);

    watcher.tell(messages::Unwatch{});
    fail_after(4);
    CHECK(client.next_failure().time == 4);
    client.ask(Request{.reset = true});
    watcher.tell(messages::Watch{});
    fail_after(5);
    CHECK(watcher.next_failure().time == 5);
    client.ask(Request{.reset = true});
  });
}

TEST_CASE("a service asks for the profile and the graph, and moves the simulation") {
  Config config = device_config();
  config.profile = true;
  const CapturedLog log(config);
  const Circuit circuit = benchmark_model("gray_scott", 64);
  const Snapshot expected = run(circuit, device_config(), 12);
  const auto test = [&](const Supervisor& supervisor) {
    const Client client(supervisor);
    client.ask(Request{.steps = 5});
    CHECK(client.ask<Profile>(messages::GetProfile{}).steps == 5);
    CHECK(to_graphviz(client.ask<CircuitGraph>(messages::GetGraph{})) ==
          to_graphviz(Runtime(config).graph(circuit)));
    check_mentions(error_of([&] { client.ask(messages::Move{{.devices = {99}}}); }),
                   {"code 1", "99"});

    // The move keeps its place, although it is planned on another thread.
    auto moved = client.begin(messages::Move{slabs_on_best_devices(2)});
    const Reply reply = client.ask(Request{.steps = 7, .reads = {"u"}});
    CHECK(answer_to<Reply>(moved).time == 5);
    CHECK(same_bits(reply.reads[0].to_vector(), expected.at("u").to_vector()));

    std::ignore = client.begin(Request{.steps = forever});
    auto back = client.begin(messages::Move{.id = 1});
    CHECK(client.ask(messages::Cancel{1}).is_cancelled);
    check_mentions(error_of([&] { answer_to<Reply>(back); }), {"code 3", "move"});
    client.ask(messages::Stop{});
    CHECK(client.status().devices.size() == 2);
  };
  with_supervisors(circuit, test, config);
}

TEST_CASE("a gradient is taken between the requests before and after it") {
  with_supervisors(growing_line(), [](const Supervisor& supervisor) {
    const Client client(supervisor);
    std::ignore = client.begin(Request{.sets = {{"gain", 2.0}}, .steps = 2});
    auto pending = client.begin(messages::GetGradient{3, "loss", {"gain", "u"}});
    CHECK(client.ask(Request{.sets = {{"gain", 9.0}}, .steps = 1}).time == 3);
    const auto gradient = answer_to<Gradient>(pending);
    // From u = 4 at time 2, the loss is 8 u gain^3.
    CHECK((gradient.time == 5 && gradient.loss.scalar() == 256));
    CHECK(gradient.wrt.at("gain").scalar() == 8 * 4 * 3 * 4);
    CHECK(gradient.wrt.at("u")[0] == 8);
    check_mentions(error_of([&] {
                     client.ask<Gradient>(messages::GetGradient{1, "lost", {"u"}});
                   }),
                   {"code 1", "lost"});
    CHECK(client.ask(Request{.steps = 1}).time == 4);
  });
}

TEST_CASE("a gradient ends on a Cancel, a Stop, or the end of its sender or the supervisor") {
  with_supervisors(growing_line(), [](const Supervisor& supervisor) {
    const Client client(supervisor);
    const auto begin_long_gradient = [](const Client& sender) {
      const auto has_begun = std::make_shared<std::atomic<bool>>();
      const GradientOptions options{.on_progress = [=](auto, auto) { *has_begun = true; }};
      auto pending = sender.begin(messages::GetGradient{100'000'000, "loss", {"gain"}, options, 7});
      REQUIRE(eventually([&] { return has_begun->load(); }));
      return pending;
    };
    const auto check_error = [](auto& pending, const std::string& code) {
      check_mentions(error_of([&] { answer_to<Gradient>(pending); }), {code});
    };
    const messages::GetGradient brief{2, "loss", {"gain"}};

    auto cancelled = begin_long_gradient(client);
    CHECK(client.ask(Request{.steps = 1}).time == 1);
    auto queued = client.begin(brief);
    CHECK(client.ask(messages::Cancel{0}).is_cancelled);
    check_error(queued, "code 3");
    CHECK(client.ask(messages::Cancel{7}).is_cancelled);
    check_error(cancelled, "code 3");

    auto stopped = begin_long_gradient(client);
    client.ask(messages::Stop{});
    check_error(stopped, "code 3");
    std::ignore = begin_long_gradient(Client(supervisor));
    CHECK(client.ask<Gradient>(brief).wrt.at("gain").scalar() == 16);

    auto released = begin_long_gradient(client);
    client.self()->send_exit(supervisor, caf::exit_reason::user_shutdown);
    check_error(released, "code 2");
  });
}

TEST_CASE("all of a random series of gradients, moves, steps and cancellations are answered") {
  with_supervisors(growing_line(), [](const Supervisor& supervisor) {
    const Client client(supervisor);
    std::vector<std::function<void()>> waits;
    const auto send = [&]<class Answer>(Answer, auto message) {
      waits.push_back([pending = client.begin(message)]() mutable {
        const std::string error = error_of([&] { answer_to<Answer>(pending); });
        CHECK((error == "no error" || error.starts_with("code 3")));
      });
    };
    for (const unsigned seed : seeds(40)) {
      CAPTURE(seed);
      std::mt19937 random(seed);
      for (std::uint64_t id = 0; id < 6; ++id) {
        switch (random() % 6) {
          case 0: send(Reply{}, messages::Move{.id = id}); break;
          case 1: send(Reply{}, messages::Stop{}); break;
          case 2: send(Reply{}, messages::Cancel{random() % (id + 1)}); break;
          case 3: send(Reply{}, Request{.reset = id == 3, .steps = 3, .id = id}); break;
          default: send(Gradient{}, messages::GetGradient{1 + seed % 5, "loss", {"u"}, {}, id});
        }
        if (random() % 2 == 0) std::ignore = client.status();
      }
      for (const auto& wait : std::exchange(waits, {})) wait();
    }
  });
}

TEST_CASE("an actor system that ends right after its simulation waits for the device's release") {
  for (int round = 0; round < 300; ++round)
    CHECK(Runtime(interpreter_config()).launch(growing_line()).step() == 1);
}

}  // namespace pinion::testing
