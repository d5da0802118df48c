#include <atomic>
#include <set>
#include <thread>

#include "actors/supervisor/supervisor_link.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

Model counter() {
  return model_from(
      "param gain = 1\nassert gain >= 0, 'gain is negative'\n"
      "state c = 10 * gain\nc <== c + gain\nprobe d = c + 1\nprobe now = time(period=1000000)");
}

Config with_threads(Config config, bool shared) {
  config.thread_sharing = shared;
  config.scheduler_threads = 1;
  return config;
}

actors::StatusReport report_of(const Simulation& simulation) {
  const auto answer = std::make_shared<std::promise<actors::StatusReport>>();
  actors::SupervisorLink::of(simulation)
      .send({actors::ReportMessage{
          [=](const actors::StatusReport& report) { answer->set_value(report); }}});
  return answer->get_future().get();
}

}  // namespace

TEST_CASE("set, write, step and reset take effect in order, under both thread policies") {
  for (const bool shared : {false, true}) {
    const Simulation simulation =
        Runtime(with_threads(device_config(), shared)).launch(counter().circuit);
    auto first = simulation.step_async(3);
    auto second = simulation.submit({.sets = {{"gain", 2.0}}, .steps = 4, .reads = {"c", "d"}});
    CHECK(simulation.read("c").scalar() == 21);
    CHECK(first.get() == 3);
    CHECK(second.get().reads.at(1).scalar() == 22);
    simulation.write("c", 100.0);
    CHECK(simulation.read("d").scalar() == 101);
    simulation.reset();
    CHECK(simulation.time() == 0);
    CHECK(simulation.read("c").scalar() == 20);
  }
}

TEST_CASE("a request that is refused changes nothing") {
  const Simulation simulation = Runtime(interpreter_config()).launch(counter().circuit);
  check_mentions(error_of([&] { simulation.set("gain", -1.0); }),
                 {"model.pin:2:1", "gain is negative"});
  check_mentions(error_of([&] { simulation.set("c", 1.0); }), {"'c' is a state"});
  check_mentions(error_of([&] { simulation.write("c", Array({2}, {1, 2})); }), {"[]", "[2]"});
  check_mentions(error_of([&] { simulation.step(-1); }), {"negative"});
  check_mentions(
      error_of([&] {
        simulation.submit({.sets = {{"gain", 5.0}}, .steps = 1, .reads = {"gian"}}).get();
      }),
      {"did you mean 'gain'"});
  CHECK(simulation.step() == 1);
  CHECK(simulation.read("c").scalar() == 11);
}

TEST_CASE("hoisted values and carried reductions follow a set or a write") {
  const Model model = model_from(
      "param k = 1\nstate mask = full([700, 700], 1)\nstate u = full([700, 700], 2)\n"
      "u <== u + field_reduce_max(u * k) * exp(k * mask - k)");
  const Simulation simulation = Runtime(device_config()).launch(model.circuit);
  simulation.step();
  simulation.set("k", 2.0);
  simulation.step();
  CHECK(simulation.read("u")[0] == 12);
  const Shape shape{700, 700};
  simulation.write("u", Array(shape, Numbers(490'000, 1)));
  simulation.write("mask", Array(shape, Numbers(490'000, 2)));
  simulation.step();
  CHECK(simulation.read("u")[0] == doctest::Approx(1 + 2 * 7.389056));
}

TEST_CASE("stop cancels pending steps, and another thread can read meanwhile") {
  for (const bool shared : {false, true}) {
    const Simulation simulation =
        Runtime(with_threads(device_config(), shared)).launch(counter().circuit);
    auto running = simulation.step_async(forever);
    auto queued = simulation.step_async(5);
    std::thread([&] {
      Reply seen;
      while (seen.time == 0) seen = simulation.submit({.reads = {"now"}}).get();
      CHECK(seen.reads[0].scalar() == static_cast<double>(seen.time % 1'000'000));
    }).join();
    const std::int64_t reached = simulation.stop();
    CHECK(running.get() == reached);
    CHECK(queued.get() == reached);
    CHECK(simulation.step() == reached + 1);
  }
}

TEST_CASE("recordings arrive for each multiple of their interval") {
  const Simulation simulation = Runtime(device_config()).launch(counter().circuit);
  simulation.step(2);
  const Reply reply = simulation.submit({.steps = 1000, .recordings = {{"d", 1}, {"c", 7}}}).get();
  REQUIRE(reply.recordings[0].size() == 1000);
  REQUIRE(reply.recordings[1].size() == 143);
  for (const Sample& sample : reply.recordings[0])
    CHECK(sample.value.scalar() == static_cast<double>(sample.time + 11));
  for (const Sample& sample : reply.recordings[1])
    CHECK(sample.value.scalar() == static_cast<double>(sample.time - sample.time % 7 + 10));
}

TEST_CASE("the thread policy decides which threads run the actors") {
  for (const bool shared : {false, true}) {
    const Runtime runtime(with_threads(interpreter_config(), shared));
    std::set<std::thread::id> threads;
    for (const Simulation& simulation :
         {runtime.launch(counter().circuit), runtime.launch(counter().circuit)}) {
      const actors::StatusReport report = report_of(simulation);
      threads.insert({report.supervisor_thread, report.device_thread});
    }
    CHECK(threads.size() == (shared ? 1 : 4));
    CHECK_FALSE(threads.contains(std::this_thread::get_id()));
  }
}

TEST_CASE("no split of the steps into calls, and no switch of the schedule, changes the bits") {
  const Circuit circuit = load_model("examples/seismic.pin", {{"n", "141"}}).circuit;
  Config plain = device_config();
  plain.steps_per_launch = 1;
  const Snapshot expected = run(circuit, plain, 37);

  Config other = with_threads(device_config(), true);
  other.buffer_sharing = false;
  const Simulation simulation = Runtime(other).launch(circuit);
  CHECK(simulation.status().steps_per_launch > 1);
  for (const std::int64_t steps : {1, 17, 0, 12, 7})
    simulation.submit({.steps = steps, .reads = {"receivers"}}).get();
  check_same_bits(snapshot_of(simulation), expected);
}

TEST_CASE("tuning leaves the state alone, and its best trial is cached") {
  const Scratch scratch;
  const Model model =
      model_from("state u = uniform([40, 40], seed=1)\nu <== 0.1 * laplacian(u) + time()");
  Config config = device_config();
  config.steps_per_launch = 2;
  const Snapshot expected = run(model.circuit, config, 9);
  config.cache_dir = scratch.path();
  config.tune = Tune::full;
  CHECK_FALSE(actors::compile(model.circuit, config).is_tuned);
  check_same_bits(run(model.circuit, config, 9), expected);
  config.tune = Tune::automatic;
  CHECK(actors::compile(model.circuit, config).is_tuned);
  check_same_bits(run(model.circuit, config, 9), expected);
}

}  // namespace pinion::testing
