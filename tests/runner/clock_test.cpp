#include "tests/runner/counter.hpp"

namespace pinion::testing {
namespace {

/// Adds a clock that rises by 1 in each of the first 100 steps, and by 50 in each later one.
Circuit with_jumping_clock(Circuit circuit) {
  const State t = circuit.state("t", 0.0);
  t.set_next(t + where(circuit.find("count") < 100, 1.0, 50.0));
  circuit.clock("t", t, "s");
  return circuit;
}

}  // namespace

TEST_CASE("a run by the clock repeats steps only if its caller cannot have changed them") {
  for (const bool is_exposed : {false, true}) {
    Numbers counts;
    RunOptions::Output output = collected("count", std::nullopt, counts);
    output.every_time = 220;
    Runner runner =
        on_interpreter(with_jumping_clock(counter()), {.outputs = {output}, .end_time = 510});
    if (is_exposed) runner.simulation();
    const RunResult result = runner.run();
    CHECK(result.end == End::end_time);
    CHECK(result.time == 109);
    CHECK(counts == Numbers{0, 103, 107});
    CHECK((runner.simulation().status().steps == 109) == is_exposed);
  }
}

TEST_CASE("an actuator gets each time of a run by the clock once") {
  Circuit circuit = with_jumping_clock(counter());
  std::int64_t next = 0;
  circuit.connect("count", Actuator{.write = [&](const ConstView&,
                                                 std::int64_t time) { CHECK(time == next++); },
                                    .pipelined = false});
  CHECK(on_interpreter(circuit, {.end_time = 510}).run().time == 109);
  CHECK(next == 110);
}

TEST_CASE("a simulation tells its axes, its clock and each field's meaning") {
  Circuit circuit = with_jumping_clock(counter());
  circuit.state("u", sin(circuit.axis("x", 0.5 * circuit.coordinates({3}, 0), "m")));
  circuit.describe("u", {.units = "K"});
  const Metadata metadata = on_interpreter(circuit, {}).simulation().metadata();
  CHECK(metadata.axes.at(0).values == Numbers{0, 0.5, 1});
  CHECK(metadata.clock.value().units == "s");
  CHECK(metadata.fields.at("u").axes == std::vector<std::string>{"x"});
  CHECK(metadata.fields.at("u").units == "K");
}

}  // namespace pinion::testing
