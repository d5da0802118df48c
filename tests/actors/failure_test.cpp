#include "tests/support/faults.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

Circuit plate() {
  return model_from("state c = zeros([300, 300])\nc <== c + 1\nprobe top = field_reduce_max(c)")
      .circuit;
}

/// Checks that every waiting caller gets the error, that later callers are told to reset, and that
/// a reset recovers.
void check_failure(const Simulation& simulation, const std::function<void()>& remove_fault,
                   const std::vector<std::string>& mentions) {
  auto stepping = simulation.step_async(forever);
  auto queued = simulation.read_async("top");
  check_mentions(error_of([&] { stepping.get(); }), mentions);
  check_mentions(error_of([&] { queued.get(); }), mentions);
  remove_fault();
  check_mentions(error_of([&] { simulation.step(); }), {"needs a reset"});
  check_mentions(simulation.status().failure, mentions);
  CHECK(simulation.stop() == simulation.time());
  CHECK(simulation.submit({.reset = true, .steps = 9, .reads = {"top"}}).get().reads[0].scalar() ==
        9);
  CHECK(simulation.status().failure.empty());
}

}  // namespace

TEST_CASE("a fault of the device names the kernel and the time") {
  const std::vector<std::pair<Fault, std::vector<std::string>>> cases{
      {Fault::enqueue_fails, {"enqueuing", "kernel step_", "at time 5", "CL_OUT_OF_RESOURCES"}},
      {Fault::event_fails, {"kernel step_", "at times 5 to", "CL_OUT_OF_RESOURCES"}},
      {Fault::event_never_ends, {"kernel step_", "at times 5 to", "device-timeout"}}};
  for (std::size_t k = 0; k < cases.size(); ++k) {
    Config config = thread_policies(device_config())[k];
    config.steps_per_launch = 1;
    if (cases[k].first == Fault::event_never_ends) config.device_timeout = 1;
    const Simulation simulation = Runtime(config).launch(plate());
    simulation.step(5);
    std::optional<Injection> fault(cases[k].first);
    check_failure(
        simulation, [&] { fault.reset(); }, cases[k].second);
  }
}

TEST_CASE("exhausted device memory fails a launch, or the read that needs more") {
  const Runtime runtime(device_config());
  const Simulation simulation = runtime.launch(plate());
  simulation.step(5);
  {
    const Injection fault(Fault::memory_is_exhausted);
    check_mentions(error_of([&] { runtime.launch(plate()); }),
                   {"out of memory", "initialise_", "time 0"});
    check_mentions(error_of([&] { simulation.read("top"); }),
                   {"out of memory", "probe_top_", "time 5"});
  }
  simulation.reset();
  CHECK(simulation.read("top").scalar() == 0);
}

TEST_CASE("work whose callback is lost still ends") {
  const Simulation simulation = Runtime(device_config()).launch(plate());
  simulation.step(500);
  const Injection fault(Fault::callback_is_lost);
  CHECK(simulation.submit({.steps = 50, .reads = {"top"}}).get().reads[0].scalar() == 550);
}

TEST_CASE("an exception in any of the user's functions names it and the time") {
  const std::vector<std::string> titles{"the CPU kernel 'k'", "the sensor 'in'",
                                        "the actuator 'top'", "the subscriber to 'top'"};
  for (std::size_t culprit = 0; culprit < titles.size(); ++culprit) {
    for (const Config& config : thread_policies(device_config())) {
      std::atomic<bool> is_broken = true;
      const auto maybe_throw = [&](std::size_t who, double time) {
        if (is_broken && who == culprit && time == 7) throw std::runtime_error("it broke");
        return time;
      };
      Circuit circuit;
      const State top = circuit.state("top", 0.0);
      const auto read = [&](const View& frame, std::int64_t time) {
        maybe_throw(1, static_cast<double>(time));
        frame.set(0, 1);
        return Reading::data;
      };
      top.set_next(on_host("k", top, std::bind_front(maybe_throw, 0)) +
                   circuit.sensor("in", 0.0, Sensor{read}));
      circuit.connect("top",
                      Actuator{[&](const ConstView& x, std::int64_t) { maybe_throw(2, x[0]); }});
      const Simulation simulation = Runtime(config).launch(circuit);
      EventLog<double> seen;
      const Subscription subscription = simulation.subscribe(
          "top", 1, [&](const Sample& sample) { seen.add(maybe_throw(3, sample.value.scalar())); });
      const auto remove_fault = [&] {
        CHECK(seen.size() >= 7);
        is_broken = false;
      };
      check_failure(simulation, remove_fault, {titles[culprit], "at time 7", "it broke"});
      CHECK(seen.entries().back() == 9);
    }
  }
}

TEST_CASE("a failure reaches whoever waits for the run, and one in a reset hook fails the launch") {
  Circuit circuit;
  const auto write = [](const ConstView&, std::int64_t time) {
    if (time == 3) throw 42;
  };
  circuit.actuator("now", circuit.time(), Actuator{write});
  const Simulation simulation = Runtime(interpreter_config()).launch(circuit);
  simulation.run_async();
  check_mentions(error_of([&] { simulation.wait(); }), {"'now'", "time 3", "no std::exception"});

  circuit.connect("now", Actuator{write, [] { throw Error("no motor"); }});
  check_mentions(error_of([&] { run(circuit, interpreter_config(), 0); }),
                 {"reset hook", "no motor"});
}

}  // namespace pinion::testing
