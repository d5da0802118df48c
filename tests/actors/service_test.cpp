// Background runs, subscriptions, callbacks, and many simulations in one process.
#include <csignal>
#include <optional>

#include "actors/base/device_scheduler.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

Circuit clock_circuit() {
  return model_from("param gain = 1\nprobe now = time(period=1000000)\nprobe scaled = gain * now")
      .circuit;
}

}  // namespace

TEST_CASE("a background run serves sets and reads, until a stop or a reset") {
  for (const Config& config : thread_policies(device_config())) {
    const Simulation simulation = Runtime(config).launch(clock_circuit());
    CHECK(simulation.wait() == 0);
    simulation.run();
    auto ending = simulation.wait_async();
    REQUIRE(eventually([&] { return simulation.time() > 0; }));
    simulation.set("gain", 2.0);
    const std::vector<Array> both = simulation.read_many({"now", "scaled"});
    CHECK(both[1].scalar() == 2 * both[0].scalar());
    CHECK(simulation.status().is_running);
    CHECK_FALSE(ending.is_ready());
    const std::int64_t reached = simulation.stop();
    CHECK(ending.get() == reached);
    CHECK(simulation.step() == reached + 1);

    simulation.run();
    ending = simulation.wait_async();
    simulation.reset();
    CHECK(ending.get() > reached);
    CHECK(simulation.step(0) == 0);
    CHECK_FALSE(simulation.status().is_running);
  }
}

TEST_CASE("many threads can step, set and read at once") {
  const Simulation simulation = Runtime(device_config()).launch(clock_circuit());
  std::atomic<int> torn = 0;
  {
    std::vector<std::jthread> callers;
    for (int caller = 0; caller < 8; ++caller) {
      callers.emplace_back([&, caller] {
        for (int iteration = 0; iteration < 25; ++iteration) {
          const Reply reply =
              simulation.submit({.sets = {{"gain", caller}}, .steps = 3, .reads = {"scaled"}})
                  .get();
          if (reply.reads[0].scalar() != static_cast<double>(caller * reply.time)) ++torn;
          simulation.read("now");
        }
      });
    }
  }
  CHECK(torn == 0);
  CHECK(simulation.time() == 8 * 25 * 3);
}

TEST_CASE("a subscription gets each multiple of its interval, until it is cancelled") {
  const Simulation simulation = Runtime(device_config()).launch(clock_circuit());
  EventLog<double> seen;
  Subscription subscription = simulation.subscribe(
      "now", 4, [&](const Sample& sample) { seen.add(sample.value.scalar()); });
  simulation.step(6);
  simulation.step(6);
  simulation.reset();
  CHECK(seen.entries() == Numbers{0, 4, 8, 12, 0});
  subscription.cancel();
  simulation.step(8);
  CHECK(seen.size() == 5);
  check_mentions(
      error_of([&] { subscription = simulation.subscribe("nwo", 1, [](const Sample&) {}); }),
      {"did you mean 'now'"});
}

TEST_CASE("a background run of a given length ends by itself, and serves sets meanwhile") {
  for (const Config& config : thread_policies(device_config())) {
    const Simulation simulation = Runtime(config).launch(clock_circuit());
    CHECK(simulation.run_for(0) == 0);
    CHECK(simulation.run_for(37) == 37);
    CHECK(simulation.read("now").scalar() == 37);
    CHECK_FALSE(simulation.status().is_running);
    CHECK_THROWS_AS(simulation.run_for(-1), InputError);

    auto ending = simulation.run_for_async(forever);
    simulation.set("gain", 2.0);
    CHECK_FALSE(ending.is_ready());
    const std::int64_t reached = simulation.run_for(5);
    CHECK(ending.get() == reached);

    ending = simulation.run_for_async(forever);
    const std::int64_t stopped = simulation.stop();
    CHECK(ending.get() == stopped);
  }
}

TEST_CASE("a slow subscriber holds the run back, and misses nothing") {
  const Simulation simulation = Runtime(device_config()).launch(clock_circuit());
  std::atomic<std::int64_t> taken = 0;
  const Subscription subscription = simulation.subscribe("now", 1, [&](const Sample& sample) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (sample.time == taken) ++taken;
  });
  simulation.run();
  REQUIRE(eventually([&] { return taken > 30; }));
  const std::int64_t ahead = simulation.time();
  CHECK(ahead - taken < 12);
  const std::int64_t reached = simulation.stop();
  CHECK(taken == reached + 1);
}

TEST_CASE("a blocking call from inside a callback is an error, and an asynchronous one works") {
  for (const Config& config : thread_policies(interpreter_config())) {
    const Runtime runtime(config);
    const Simulation simulation = runtime.launch(clock_circuit());
    EventLog<std::string> errors;
    const Subscription subscription = simulation.subscribe("now", 5, [&](const Sample& sample) {
      if (sample.time != 5) return;
      errors.add(error_of([&] { simulation.reset(); }));
      errors.add(error_of([&] { simulation.step_async(0).get(); }));
      errors.add(error_of([&] { runtime.launch(clock_circuit()); }));
      simulation.stop_async();
    });
    simulation.run();
    CHECK(simulation.wait() >= 5);
    for (const std::size_t k : {0, 2})
      check_mentions(errors.entries().at(k), {"inside a callback"});
    if (config.thread_sharing && config.cpu_kernel_thread_sharing)
      check_mentions(errors.entries()[1], {"inside a callback"});
  }
}

TEST_CASE("once a simulation is dropped in mid-run, none of its functions runs") {
  for (const Config& config : thread_policies(device_config())) {
    std::atomic<int> calls = 0;
    EventLog<double> seen;
    Circuit circuit;
    const Field slow = on_host("slow", circuit.sensor("in", 0.0, ramp(true)), [&](double x) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++calls;
      return x;
    });
    circuit.actuator("out", slow, into(seen, true));
    std::optional<Runtime> runtime(config);
    std::optional simulation = runtime->launch(circuit);
    auto stepping = simulation->step_async(forever);
    REQUIRE(eventually([&] { return calls > 3; }));
    if (config.thread_sharing) runtime.reset();
    simulation.reset();
    const auto at_release = std::pair(calls.load(), seen.size());
    check_mentions(error_of([&] { stepping.get(); }), {"released"});
    runtime.reset();
    CHECK(std::pair(calls.load(), seen.size()) == at_release);
  }
}

TEST_CASE("a callback can drop the last handle to its own simulation") {
  for (const Config& config : thread_policies(interpreter_config())) {
    std::optional simulation = Runtime(config).launch(clock_circuit());
    std::atomic<bool> may_drop = false;
    const Subscription subscription = simulation->subscribe("now", 1, [&](const Sample& sample) {
      if (sample.time == 3 && eventually([&] { return may_drop.load(); })) simulation.reset();
    });
    auto stepping = simulation->step_async(forever);
    may_drop = true;
    check_mentions(error_of([&] { stepping.get(); }), {"released"});
  }
}

TEST_CASE("the device goes to the client that has used it least, and idling earns no credit") {
  actors::DeviceScheduler device_scheduler;
  std::vector<int> woken;
  const auto acquire = [&](int client) {
    return device_scheduler.try_acquire(client, [&, client] { woken.push_back(client); });
  };
  CHECK(acquire(1));
  device_scheduler.release(1, 100);
  CHECK(acquire(1));
  CHECK_FALSE(acquire(2));
  device_scheduler.release(1, 0.010);
  CHECK(woken == std::vector{2});
  CHECK_FALSE(acquire(1));
  for (int batch = 0; batch < 3; ++batch) {
    CHECK(acquire(2));
    device_scheduler.release(2, 0.004);
  }
  CHECK_FALSE(acquire(2));
  CHECK(acquire(1));
}

TEST_CASE("simulations of one runtime all advance, and fail separately") {
  const Runtime runtime(device_config());
  const Circuit busy = benchmark_model("gray_scott", 64);
  const std::vector<Simulation> all{runtime.launch(busy), runtime.launch(busy),
                                    runtime.launch(busy)};
  Circuit faulty;
  const State u = faulty.state("u", 0.0);
  u.set_next(on_host("fuse", u, [](double x) { return x < 9 ? x + 1 : throw Error("blown"); }));
  const Simulation failing = runtime.launch(faulty);
  for (const Simulation& one : all) one.run();
  check_mentions(error_of([&] { failing.step(20); }), {"blown"});
  for (const Simulation& one : all) {
    const std::int64_t before = one.time();
    CHECK(eventually([&] { return one.time() > before + 1000; }));
  }
}

TEST_CASE("a simulation can end, and fill the cache, while others run the same kernels") {
  const Circuit circuit = benchmark_model("gray_scott", 700);
  const Scratch cache;
  Config config = device_config();
  config.cache_dir = cache.path();
  config.steps_per_launch = 1;
  const Simulation survivor = Runtime(config).launch(circuit);
  survivor.step();
  survivor.run();
  run(circuit, config, 1);
  const std::int64_t before = survivor.time();
  CHECK(eventually([&] { return survivor.time() > before + 10; }));
}

// Drivers install their signal handlers only once, so this test runs in a process of its own.
TEST_CASE("the host's signal handlers are as they were" * doctest::test_suite("alone")) {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action {};
      ::sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  std::signal(SIGUSR1, [](int) {});
  const auto before = handlers();
  const Scratch cache;
  Config config = device_config();
  config.cache_dir = cache.path();
  config.delete_program_cache = true;
  standard_error_of([&] { run(clock_circuit(), config, 1); });
  CHECK(handlers() == before);
}

}  // namespace pinion::testing
