// Sensors and recordings that do not end a launch.
#include <numeric>

#include "actors/supervisor/phase_choice.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

/// A plate with a heater. It is blocked in time if it is large, and resident if it is small.
Circuit heated_by(const Sensor& sensor, int n) {
  Circuit circuit =
      model_from(
          "const n = 8\nsensor power = 0\nparam gain = 1\nstate u = uniform([n, n], seed=1)\n"
          "u <== u + 0.2 * laplacian(u) + 1e-3 * gain * power\n"
          "probe line = gain * u[3, ::2] + power\nprobe mean = field_reduce_mean(u)\n",
          {{"n", std::to_string(n)}})
          .circuit;
  circuit.connect("power", sensor);
  return circuit;
}

Sensor read_ahead(Sensor sensor) {
  sensor.reads_ahead = true;
  return sensor;
}

Snapshot samples_in(const Reply& reply) {
  Snapshot all;
  for (std::size_t k = 0; k < reply.recordings.size(); ++k) {
    for (const auto& [time, value] : reply.recordings[k])
      all[std::to_string(k) + " at " + std::to_string(time)] = value;
  }
  return all;
}

}  // namespace

TEST_CASE("frames and samples within a launch are those of single steps") {
  for (const int n : {16, 1024}) {
    CAPTURE(n);
    Config single = device_config();
    single.steps_per_launch = 1;
    Config blocking = device_config();
    blocking.steps_per_launch = 4;
    const Simulation slow = Runtime(single).launch(heated_by(ramp(false, 150), n));
    const Simulation fast = Runtime(blocking).launch(heated_by(read_ahead(ramp(false, 150)), n));
    for (const Request& request :
         {Request{.steps = 70, .recordings = {{"line", 1}, {"mean", 3}}},
          Request{.sets = {{"gain", 2.0}}, .steps = 9, .recordings = {{"line", 2}, {"u", 5}}},
          Request{.steps = 100, .recordings = {{"mean", 1}, {"power", 1}}}}) {
      const Snapshot expected = samples_in(slow.submit(request).get());
      const Snapshot found = samples_in(fast.submit(request).get());
      REQUIRE(found.size() == expected.size());
      check_same_bits(found, expected);
    }
    check_same_bits(snapshot_of(fast), snapshot_of(slow));
    CHECK(fast.time() == 149);
    CHECK(fast.status().has_ended);
    CHECK(fast.status().steps_per_launch == 4);
    CHECK(slow.status().steps_per_launch == 1);
  }
}

TEST_CASE(
    "one step that also gives the request's reads has the bits of a step and then the reads") {
  Config separate = device_config();
  separate.resident_kernels = false;
  const auto plate = [] { return heated_by(read_ahead(ramp(false, 5)), 32); };
  const Simulation slow = Runtime(separate).launch(plate());
  const Simulation fast = Runtime(device_config()).launch(plate());
  // The last requests come after the sensor's last frame.
  for (int k = 0; k < 6; ++k) {
    CAPTURE(k);
    const Request request{.sets = {{"gain", 1.0 + k}},
                          .steps = 1,
                          .recordings = {{"u", 2}},
                          .reads = {"mean", "line", "mean"}};
    const Reply expected = slow.submit(request).get();
    const Reply found = fast.submit(request).get();
    REQUIRE(found.reads.size() == 3);
    for (std::size_t read = 0; read < 3; ++read)
      check_same_bits({{"read", found.reads[read]}}, {{"read", expected.reads[read]}});
    check_same_bits(samples_in(found), samples_in(expected));
    CHECK(found.time == expected.time);
  }

  const Plan plan = plan_for(plate(), best_device().target(Schedule::automatic, Precision::f32));
  const auto* joined =
      actors::PhaseChoice(plan.circuit).step_with_reads({actors::find_field("mean", plan)});
  REQUIRE(joined != nullptr);
  CHECK(plan.circuit.phases[joined->step_phases[0]].launches() == 1);
}

TEST_CASE(
    "a sensor that reads ahead gives each frame once, in order, and resumes at its position") {
  for (const Config& config : {device_config(), interpreter_config()}) {
    EventLog<std::int64_t> times, positions;
    Sensor sensor = read_ahead(ramp(true));
    sensor.read = [&, read = sensor.read](const View& frame, std::int64_t time) {
      times.add(time);
      return read(frame, time);
    };
    sensor.seek = [&](std::int64_t position) { positions.add(position); };
    Circuit circuit;
    const State sum = circuit.state("sum", 0.0);
    sum.set_next(sum + circuit.sensor("x", 0.0, sensor) - circuit.time());
    const Simulation simulation = Runtime(config).launch(circuit);
    // This passes the end of the ring twice.
    simulation.step(9000);
    CHECK(simulation.read("sum").scalar() == 900'000);
    std::vector<std::int64_t> in_order(9001);
    std::iota(in_order.begin(), in_order.end(), 0);
    CHECK(times.entries() == in_order);

    const auto saved = std::make_shared<const Checkpoint>(simulation.checkpoint());
    simulation.step(10);
    CHECK(simulation.submit({.restore = saved, .steps = 50, .reads = {"sum"}})
              .get()
              .reads[0]
              .scalar() == 905'000);
    CHECK(positions.entries() == std::vector<std::int64_t>{9001});
  }
}

TEST_CASE("a sensor that fails while it reads ahead is named with the time of its frame") {
  for (const bool throws : {true, false}) {
    const auto read = [=](const View& frame, std::int64_t time) {
      if (time == 37 && throws) throw std::runtime_error("torn page");
      frame.set(0, 1);
      return time == 37 ? Reading::no_data : Reading::data;
    };
    const Simulation simulation =
        Runtime(interpreter_config()).launch(heated_by({.read = read, .reads_ahead = true}, 8));
    check_mentions(error_of([&] { simulation.step(100); }),
                   {"'power' failed at time 37", throws ? "torn page" : "no_data"});
  }
}

}  // namespace pinion::testing
