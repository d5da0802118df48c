#include <cmath>

#include "tests/runner/counter.hpp"

namespace pinion::testing {
namespace {

/// Adds a state that becomes -infinity at [1, 2] one step after `count` is 7, and is finite again
/// one step later.
Circuit with_pole(Circuit circuit) {
  const Field is_spot =
      equal(circuit.coordinates({3, 4}, 0), 1.0) * equal(circuit.coordinates({3, 4}, 1), 2.0);
  const State w = circuit.state("w", circuit.zeros({3, 4}));
  w.set_next(-1.0 / (1.0 - is_spot * equal(circuit.find("count"), 7.0)));
  return circuit;
}

void check_pole(const RunResult& result, std::int64_t time) {
  CHECK(result.end == End::non_finite);
  CHECK(result.time == time);
  REQUIRE(result.non_finite);
  CHECK(result.non_finite->field == "w");
  CHECK(result.non_finite->position == Shape{1, 2});
  CHECK(result.non_finite->value == -INFINITY);
}

}  // namespace

TEST_CASE("a run ends at its final time, and leaves the simulation there") {
  for (const std::int64_t steps : {0, 25}) {
    Runner runner = on_interpreter(counter(), {.steps = steps});
    const RunResult result = runner.run();
    CHECK(result.end == End::steps);
    CHECK(result.time == steps);
    CHECK(result.problem.empty());
    CHECK(runner.simulation().read("count").scalar() == steps);
    CHECK(runner.simulation().status().steps == steps);
  }
}

TEST_CASE("until is tested at the multiples of its interval") {
  for (const auto& [every, time] : std::map<int, int>{{1, 10}, {4, 12}, {25, 25}}) {
    const RunResult result =
        on_interpreter(counter(), {.steps = 100, .until = Recording{"is_late", every}}).run();
    CHECK(result.end == End::until);
    CHECK(result.time == time);
  }
  CHECK(on_interpreter(counter(), {.steps = 9, .until = Recording{"is_late"}}).run().end ==
        End::steps);
}

TEST_CASE("a stop token ends a run with its outputs and its checkpoint") {
  const Scratch scratch;
  Numbers last;
  Runner runner = on_interpreter(counter(), {.outputs = {collected("count", {}, last)},
                                             .checkpoint = {scratch.path() / "c.h5"}});
  std::stop_source stop;
  std::int64_t seen = 0;
  SUBCASE("before the first step") { stop.request_stop(); }
  SUBCASE("during the run") {}
  const bool is_early = stop.stop_requested();
  const RunResult result = runner.run(stop.get_token(), [&](const Runner::Progress& progress) {
    seen = progress.time;
    CHECK((progress.steps_per_second > 0) == (seen > 0));
    if (seen > 0) stop.request_stop();
  });
  CHECK(result.end == End::stopped);
  CHECK((result.time == 0) == is_early);
  CHECK(result.time >= seen);
  CHECK(last == Numbers{static_cast<double>(result.time)});
  CHECK(load_checkpoint(scratch.path() / "c.h5").time == result.time);
  check_mentions(error_of([&] { runner.run(); }), {"only once"});
}

TEST_CASE("a param that is set during a run takes effect during it") {
  Runner runner = on_interpreter(counter(), {});
  const Simulation& simulation = runner.simulation();
  std::stop_source stop;
  const RunResult result = runner.run(stop.get_token(), [&](const Runner::Progress&) {
    simulation.set("rate", -1.0);
    if (simulation.read("count").scalar() < 0) stop.request_stop();
  });
  CHECK(result.end == End::stopped);
  CHECK(simulation.read("count").scalar() < 0);
}

TEST_CASE("the first non-finite element is found, and nothing after it is written") {
  const Circuit circuit = with_pole(counter());
  for (const Config& config : {interpreter_config(), device_config()}) {
    const Scratch scratch;
    Numbers counts;
    Runner runner(Runtime(config), circuit,
                  {.steps = 1000,
                   .check_finite = true,
                   .outputs = {collected("count", 2, counts)},
                   .checkpoint = {scratch.path() / "c.h5", 5}});
    const RunResult result = runner.run();
    check_pole(result, 8);
    CHECK(result.problem == "at step 8, the state 'w' is -infinity at [1, 2]");
    CHECK(counts == Numbers{0, 2, 4, 6, 8});
    CHECK(runner.simulation().read("count").scalar() == 8);
    CHECK(load_checkpoint(scratch.path() / "c.h5").time == 5);
  }
  // The guard went into a copy, so the circuit has only its own four fields.
  CHECK(circuit.fields().size() == 4);
}

TEST_CASE("the search for a non-finite element keeps what the caller wrote before the run") {
  Runner runner = on_interpreter(with_pole(counter()), {.steps = 1000, .check_finite = true});
  runner.simulation().write("count", 4.0);
  check_pole(runner.run(), 4);
}

TEST_CASE("the search for a non-finite element repeats no time for the circuit's own functions") {
  Circuit circuit = with_pole(counter());
  EventLog<std::int64_t> times;
  SUBCASE("a sensor that cannot seek") {
    const auto read = [&](const View& frame, std::int64_t time) {
      times.add(time);
      frame.set(0, 1.0);
      return Reading::data;
    };
    circuit.sensor("in", 0.0, {.read = read});
  }
  SUBCASE("an actuator") {
    const auto write = [&](const ConstView&, std::int64_t time) { times.add(time); };
    circuit.connect("count", Actuator{.write = write});
  }
  check_pole(on_interpreter(circuit, {.steps = 20, .check_finite = true}).run(), 8);
  const std::vector<std::int64_t> all = times.entries();
  CHECK(all.size() > 8);
  CHECK(std::ranges::adjacent_find(all, std::greater_equal{}) == all.end());
}

}  // namespace pinion::testing
