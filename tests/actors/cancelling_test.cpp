// Requests that are cancelled alone, and failures that are announced, through `Simulation`.
#include <random>

#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

/// Returns a circuit whose state "n" grows by the param "rate" in each step.
Circuit counter_with_rate() {
  Circuit circuit;
  const State n = circuit.state("n", 0.0);
  n.set_next(n + circuit.param("rate", 1.0));
  return circuit;
}

void wait_for_more_steps(const Simulation& simulation) {
  REQUIRE(eventually([&, start = simulation.time()] { return simulation.time() > start; }));
}

}  // namespace

TEST_CASE("a cancelled request says how far it got, and the others go on") {
  for (const Config& config : thread_policies(interpreter_config())) {
    const Simulation simulation = Runtime(config).launch(counter_with_rate());
    simulation.step(3);
    Future<Reply> endless = simulation.submit(
        {.steps = forever, .recordings = {{"n", 2}}, .reads = {"n"}, .run = true});
    Future<void> set = simulation.set_async("rate", 0.0);
    Future<std::int64_t> five = simulation.step_async(5);
    wait_for_more_steps(simulation);
    CHECK(simulation.status().is_stepping);

    const std::jthread other([&] { endless.cancel(); });
    const Reply reply = endless.get();
    CHECK((reply.is_cancelled && endless.is_cancelled()));
    CHECK(reply.steps == reply.time - 3);
    CHECK(reply.reads[0].scalar() == reply.time);
    CHECK(std::ssize(reply.recordings[0]) == reply.time / 2 - 1);
    CHECK(five.get() == reply.time + 5);
    five.cancel();
    CHECK(simulation.read("n").scalar() == reply.time);
    CHECK_FALSE((five.is_cancelled() || set.is_cancelled()));
    CHECK_FALSE((simulation.status().is_stepping || simulation.status().is_running));
  }
}

TEST_CASE("a request that is cancelled before its turn changes nothing, and is answered at once") {
  const Simulation simulation = Runtime(interpreter_config()).launch(counter_with_rate());
  Future<std::int64_t> endless = simulation.step_async(forever);
  wait_for_more_steps(simulation);
  Future<void> reset = simulation.reset_async();
  Future<Reply> all = simulation.submit({.sets = {{"rate", 5.0}},
                                         .reset = true,
                                         .writes = {{"n", -1.0}},
                                         .steps = 9,
                                         .reads = {"n"},
                                         .checkpoint = true,
                                         .run = true});
  Future<std::int64_t> later = simulation.run_for_async(4);
  all.cancel();
  const Reply reply = all.get();
  CHECK((reply.is_cancelled && reply.steps == 0 && reply.time > 0));
  CHECK(reply.reads[0].scalar() == reply.time);
  CHECK(reply.checkpoint->time == reply.time);
  reset.cancel();
  reset.get();
  CHECK(reset.is_cancelled());

  wait_for_more_steps(simulation);
  endless.cancel();
  const std::int64_t time = endless.get();
  CHECK(endless.is_cancelled());
  CHECK(later.get() == time + 4);
  CHECK(simulation.read("n").scalar() == time + 4);
}

TEST_CASE("params that were valid only after a cancelled request are refused") {
  Circuit circuit = counter_with_rate();
  circuit.require(circuit.find("rate") < circuit.param("limit", 2.0), "the rate is too high");
  const Simulation simulation = Runtime(interpreter_config()).launch(circuit);
  const Future<std::int64_t> endless = simulation.step_async(forever);
  const Future<void> limit = simulation.set_async("limit", 9.0);
  Future<void> rate = simulation.set_async("rate", 5.0);
  limit.cancel();
  check_mentions(error_of([&] { rate.get(); }), {"the rate is too high"});
  check_mentions(error_of([&] { simulation.set("rate", 5.0); }), {"the rate is too high"});
  endless.cancel();
  CHECK(simulation.read("rate").scalar() == 1);
}

TEST_CASE("cancelling a wait leaves the run, and cancelling its steps or stopping ends it") {
  const Simulation simulation = Runtime(interpreter_config()).launch(counter_with_rate());
  for (const bool stops : {false, true}) {
    Future<std::int64_t> run = simulation.run_for_async(forever);
    Future<std::int64_t> impatient = simulation.wait_async();
    Future<std::int64_t> patient = simulation.wait_async();
    wait_for_more_steps(simulation);
    impatient.cancel();
    impatient.get();
    CHECK(impatient.is_cancelled());
    wait_for_more_steps(simulation);
    stops ? void(simulation.stop()) : run.cancel();
    CHECK(run.get() == patient.get());
    CHECK((run.is_cancelled() && !patient.is_cancelled() && !simulation.status().is_running));
  }
}

TEST_CASE("a request that waits for a silent sensor can be cancelled") {
  for (const bool is_pipelined : {false, true}) {
    std::atomic<bool> may_go_on = false;
    Sensor sensor = ramp(is_pipelined);
    sensor.read = [&, read = sensor.read](const View& frame, std::int64_t time) {
      if (time == 3) may_go_on.wait(false);
      return read(frame, time);
    };
    Circuit circuit;
    circuit.sensor("input", circuit.full({}, 0), sensor);
    const Simulation simulation = Runtime(interpreter_config()).launch(circuit);
    Future<std::int64_t> steps = simulation.step_async(10);
    REQUIRE(eventually([&] { return simulation.time() == 2; }));
    steps.cancel();
    CHECK(steps.get() == 2);
    Future<void> reset = simulation.reset_async();
    reset.cancel();
    reset.get();
    may_go_on = true;
    may_go_on.notify_all();
    CHECK(simulation.step(2) == 4);
    CHECK(simulation.read("input").scalar() == 104);
  }
}

TEST_CASE("a cancelled request does not wait for a subscriber") {
  std::atomic<bool> may_return = false;
  const Simulation simulation = Runtime(interpreter_config()).launch(counter_with_rate());
  const Subscription stuck = simulation.subscribe("n", 1, [&](const Sample& sample) {
    if (sample.time > 0) may_return.wait(false);
  });
  Future<std::int64_t> steps = simulation.step_async(forever);
  REQUIRE(eventually([&] { return simulation.time() > 0; }));
  steps.cancel();
  const std::int64_t reached = steps.get();
  CHECK(reached == simulation.time());
  may_return = true;
  may_return.notify_all();
}

TEST_CASE("the reset after a failure is carried out even if it is cancelled") {
  Circuit circuit;
  const State n = circuit.state("n", 0.0);
  n.set_next(on_host("count", n, [](double x) { return x < 3 ? x + 1 : throw Error("full"); }));
  const Simulation simulation = Runtime(interpreter_config()).launch(circuit);
  for (int round = 0; round < 20; ++round) {
    CHECK_THROWS_AS(simulation.step(9), Error);
    const Future<void> reset = simulation.reset_async();
    Future<Reply> later = simulation.submit({.steps = 1, .reads = {"n"}});
    later.cancel();
    reset.cancel();
    const Reply reply = later.get();
    CHECK(reply.reads[0].scalar() == reply.steps);
  }
}

TEST_CASE("random cancellations leave exactly the steps and sets that the replies tell of") {
  for (const unsigned seed : seeds(8)) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Config config = thread_policies(interpreter_config())[seed % 4];
    const Simulation simulation = Runtime(config).launch(counter_with_rate());
    std::vector<Future<Reply>> futures;
    std::vector<std::size_t> to_cancel;
    for (std::size_t k = 0; k < 40; ++k) {
      const bool is_endless = random() % 4 == 0;
      const std::int64_t steps = is_endless ? forever : 1 + static_cast<int>(random() % 50);
      futures.push_back(simulation.submit(
          {.sets = {{"rate", static_cast<double>(k % 3)}}, .steps = steps, .reads = {"n"}}));
      if (is_endless || random() % 3 == 0) to_cancel.push_back(k);
    }
    std::ranges::shuffle(to_cancel, random);
    for (const std::size_t k : to_cancel) {
      futures[k].cancel();
      if (random() % 2 == 0) futures[k].wait();
    }
    std::int64_t time = 0;
    std::int64_t n = 0;
    for (std::size_t k = 0; k < futures.size(); ++k) {
      const Reply reply = futures[k].get();
      time += reply.steps;
      n += reply.steps * static_cast<std::int64_t>(k % 3);
      CHECK((std::ranges::count(to_cancel, k) > 0 || !reply.is_cancelled));
      if (reply.steps > 0) CHECK((reply.time == time && reply.reads[0].scalar() == n));
    }
    CHECK(simulation.time() == time);
  }
}

TEST_CASE("subscribers are told of each failure of a background run, after their samples") {
  for (const Config& config : thread_policies(interpreter_config())) {
    EventLog<std::string> events;
    EventLog<std::int64_t> watched;
    Circuit circuit;
    const State n = circuit.state("n", 0.0);
    n.set_next(on_host("count", n, [](double x) { return x < 3 ? x + 1 : throw Error("full"); }));
    const Simulation simulation = Runtime(config).launch(circuit);
    const auto receive = [&](const Reply& reply) {
      for (const Sample& sample : reply.recordings[0]) events.add(std::to_string(sample.time));
    };
    const auto on_failure = [&](const SimulationFailure& failure) { events.add(failure.reason); };
    const Subscription both = simulation.subscribe({{{"n", 2}}, receive, false, on_failure});
    const Subscription samples_only = simulation.subscribe("n", 1, [](const Sample&) {});
    const Subscription failures_only = simulation.subscribe(
        {.on_failure = [&](const SimulationFailure& failure) { watched.add(failure.time); }});

    for (int round = 1; round <= 2; ++round) {
      simulation.submit({.reset = round > 1, .run = true});
      REQUIRE(eventually([&] { return events.size() == 3 * round && watched.size() == round; }));
    }
    const std::string reason = simulation.status().failure;
    check_mentions(reason, {"count", "full"});
    CHECK(events.entries() == std::vector<std::string>{"0", "2", reason, "0", "2", reason});
    CHECK(watched.entries() == std::vector<std::int64_t>{3, 3});
  }
}

}  // namespace pinion::testing
