// Sensors and actuators.
#include "core/support/stopwatch.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

/// Returns values that every encoding represents exactly.
Array pattern(const FieldType& type, std::int64_t time) {
  Array array = Array::zeros(type.array_shape(), Precision::f32, type.element);
  for (std::size_t i = 0; i < array.size(); ++i) {
    const auto level = static_cast<float>((i * 7 + time) % 256);
    array.set(i, {type.element == Element::color ? level / 255 : level,
                  array.is_complex() ? 255 - level : 0});
  }
  return array;
}

Field zeros_of(Circuit& circuit, const FieldType& type) {
  const Field real = circuit.zeros(type.shape, type.tensor);
  if (type.element == Element::color) return color_field(real);
  return type.element == Element::complex ? complex(real) : real;
}

}  // namespace

TEST_CASE("each kind of sensor and actuator keeps its timing, however the steps are split") {
  for (const Config& config : thread_policies(device_config())) {
    EventLog<std::int64_t> early_reads, late_reads;
    EventLog<double> prompt, delayed;
    std::atomic<int> hooks = 0;
    const auto watched = [&](Sensor sensor, EventLog<std::int64_t>& reads) {
      sensor.read = [&reads, read = sensor.read](const View& frame, std::int64_t time) {
        reads.add(time);
        return read(frame, time);
      };
      sensor.reset = [&] { ++hooks; };
      return sensor;
    };
    Circuit circuit;
    const Field x = circuit.sensor("early", 0.0, watched(ramp(true), early_reads)) +
                    circuit.sensor("late", 0.0, watched(ramp(false), late_reads));
    circuit.actuator("x", x, into(prompt, false));
    Actuator lagging = into(delayed, true);
    lagging.initial = -1.0;
    lagging.reset = [&] { ++hooks; };
    circuit.connect("x", lagging);

    const Simulation simulation = Runtime(config).launch(circuit);
    std::int64_t n = 0;
    for (const std::int64_t steps : {0, 1, 1, 20}) {
      n = simulation.step(steps);
      CHECK(simulation.read("x").scalar() == static_cast<double>(200 + 2 * n));
      CHECK(early_reads.size() == n + 2);
      CHECK(late_reads.size() == n + 1);
      CHECK(delayed.size() == n + 1);
      REQUIRE(prompt.size() == n + 1);
    }
    for (std::int64_t t = 0; t <= n; ++t) {
      CHECK(prompt.entries()[t] == static_cast<double>(200 + 2 * t));
      CHECK(delayed.entries()[t] == (t == 0 ? -1 : prompt.entries()[t - 1]));
    }
    simulation.reset();
    CHECK(hooks == 6);
    CHECK(early_reads.entries().back() == 1);
    CHECK(prompt.entries().back() == 200);
    CHECK(delayed.entries().back() == -1);
  }
}

TEST_CASE("a loop that closes through the host has a fixed delay") {
  std::atomic<double> world = 0;
  Circuit circuit;
  const auto look = [&](const View& frame, std::int64_t) {
    frame.set(0, world);
    return Reading::data;
  };
  const Field seen = circuit.sensor("seen", 0.0, Sensor{.read = look, .pipelined = false});
  const auto act = [&](const ConstView& value, std::int64_t) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    world = value[0];
  };
  circuit.actuator("move", seen + 1, Actuator{.write = act, .pipelined = false});
  CHECK(run(circuit, device_config(), 100).at("seen").scalar() == 100);
}

TEST_CASE("every type of field crosses in every encoding") {
  const std::vector<std::pair<FieldType, Encoding>> cases{
      {{}, Encoding::f64},
      {{{5}}, Encoding::bytes},
      {{{300, 131}}, Encoding::automatic},
      {{{2, 3, 5}, {2, 2}}, Encoding::f32},
      {{{3, 5}, {33}}, Encoding::automatic},
      {{{}, {35}, Element::complex}, Encoding::automatic},
      {{{3, 7}, {2}, Element::complex}, Encoding::f64},
      {{{210, 211}, {3}, Element::color}, Encoding::automatic},
      {{{2, 3}, {3}, Element::color}, Encoding::f32}};
  Circuit circuit;
  std::atomic<std::size_t> matches = 0;
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const auto read = [](const View& frame, std::int64_t time) {
      frame.assign(pattern(frame.type(), time));
      return Reading::data;
    };
    const auto write = [&](const ConstView& value, std::int64_t time) {
      if (time >= 0 && value.to_array().to_vector() == pattern(value.type(), time).to_vector())
        ++matches;
    };
    const auto& [type, encoding] = cases[k];
    circuit.sensor(
        std::to_string(k), zeros_of(circuit, type),
        Sensor{.read = read, .encoding = encoding, .buffers = static_cast<unsigned>(1 + k % 3)});
    circuit.connect(std::to_string(k), Actuator{.write = write, .encoding = encoding});
  }
  for (const Config& config : {device_config(), interpreter_config()}) {
    matches = 0;
    const Snapshot found = run(circuit, config, 5);
    CHECK(matches == 5 * cases.size());
    for (std::size_t k = 0; k < cases.size(); ++k)
      CHECK(found.at(std::to_string(k)) == pattern(cases[k].first, 5));
  }
  CHECK(plan_for(circuit, gpu_target()).circuit.channels[7].encoding == Encoding::scaled_bytes);
}

TEST_CASE("bytes round and saturate") {
  Circuit circuit;
  EventLog<std::vector<std::uint8_t>> seen;
  const auto write = [&](const ConstView& value, std::int64_t) {
    seen.add({value.values<std::uint8_t>().begin(), value.values<std::uint8_t>().end()});
    check_mentions(error_of([&] { value.values<float>(); }), {"std::uint8_t"});
  };
  circuit.actuator(
      "x", circuit.field(Array({5}, {-1, 0.499, 0.501, 7, std::nan("")})),
      Actuator{.write = write, .pipelined = false, .encoding = Encoding::scaled_bytes});
  for (const Config& config : {device_config(), interpreter_config()}) {
    run(circuit, config, 0);
    CHECK(seen.entries().back() == std::vector<std::uint8_t>{0, 127, 128, 255, 0});
  }
}

TEST_CASE("without new data a sensor keeps its value, and reductions follow its frames") {
  const auto every_third = [](const View& frame, std::int64_t time) {
    for (std::size_t i = 0; i < frame.size(); ++i) frame.set(i, static_cast<double>(time));
    return time % 3 == 2 ? Reading::data : Reading::no_data;
  };
  Model model = model_from(
      "sensor s = full([700, 700], 7)\nstate u = zeros([700, 700])\nu <== u + field_reduce_max(s + "
      "0 * u)");
  model.circuit.connect("s", Sensor{every_third});
  CHECK(run(model.circuit, device_config(), 6).at("u")[0] == 7 + 7 + 2 + 2 + 2 + 5);

  Circuit strict;
  strict.sensor("s", 0.0, Sensor{.read = every_third, .pipelined = false});
  check_mentions(error_of([&] { run(strict, interpreter_config(), 0); }),
                 {"'s'", "time 0", "pipelined"});
}

TEST_CASE("N frames are times 0 to N - 1, and then pipelined actuators drain") {
  for (const bool pipelined : {false, true}) {
    EventLog<double> seen;
    Circuit circuit;
    circuit.actuator("out", 2 * circuit.sensor("in", 0.0, ramp(pipelined, 3)), into(seen, true));
    const Simulation simulation = Runtime(device_config()).launch(circuit);
    const Reply reply = simulation.submit({.steps = 10, .reads = {"in"}}).get();
    CHECK(reply.time == 2);
    CHECK(reply.has_ended);
    CHECK(reply.reads[0].scalar() == 102);
    CHECK(simulation.step() == 2);
    CHECK(seen.entries() == Numbers{0, 200, 202, 204});
    simulation.reset();
    CHECK_FALSE(simulation.status().has_ended);
    simulation.run();
    CHECK(simulation.wait() == 2);
    CHECK(seen.size() == 8);
  }
}

TEST_CASE("a slow actuator holds the run back, and reads are still answered") {
  std::atomic<bool> may_go_on = false;
  Circuit circuit;
  const auto write = [&](const ConstView&, std::int64_t time) {
    if (time == 4) eventually([&] { return may_go_on.load(); });
  };
  circuit.actuator("now", circuit.time(), Actuator{.write = write, .pipelined = false});
  const Simulation simulation = Runtime(device_config()).launch(circuit);
  simulation.run();
  REQUIRE(eventually([&] { return simulation.time() == 6; }));
  for (int read = 0; read < 20; ++read) CHECK(simulation.read("now").scalar() == 6);
  may_go_on = true;
  CHECK(eventually([&] { return simulation.time() > 50; }));
}

TEST_CASE("a blocked sensor holds up neither stop nor release, and its frame is not lost") {
  std::atomic<std::int64_t> available = 2;
  Sensor sensor = ramp(false);
  sensor.read = [&, read = sensor.read](const View& frame, std::int64_t time) {
    eventually([&] { return time < available; });
    return read(frame, time);
  };
  sensor.interrupt = [&] { available = forever; };
  Circuit circuit;
  circuit.sensor("in", 0.0, sensor);
  {
    const Simulation simulation = Runtime(device_config()).launch(circuit);
    auto stepping = simulation.step_async(10);
    REQUIRE(eventually([&] { return simulation.time() == 1; }));
    CHECK(simulation.stop() == 1);
    CHECK(stepping.get() == 1);
    available = 3;
    CHECK(simulation.submit({.steps = 1, .reads = {"in"}}).get().reads[0].scalar() == 102);
    simulation.run();
  }
  CHECK(available == forever);
}

TEST_CASE("a rate cap spaces the frames, and holds neither a thread nor the shutdown") {
  Sensor capped = ramp(false);
  capped.frames_per_second = 200;
  Circuit circuit;
  circuit.sensor("in", 0.0, capped);
  const Stopwatch stopwatch;
  run(circuit, interpreter_config(), 20);
  CHECK(stopwatch.seconds() >= 0.1);

  capped.frames_per_second = 1e-5;
  Circuit glacial;
  glacial.sensor("in", 0.0, capped);
  for (const Config& config : thread_policies(interpreter_config())) {
    const Simulation simulation = Runtime(config).launch(glacial);
    simulation.run();
    CHECK(simulation.read("in").scalar() == 100);
  }
}

TEST_CASE("a connection that cannot work is refused") {
  Model model = model_from("sensor camera = 0\nstate u = complex(zeros([2]))");
  Circuit& circuit = model.circuit;
  check_mentions(error_of([&] { circuit.connect("camrea", ramp(true)); }),
                 {"did you mean 'camera'"});
  check_mentions(error_of([&] { circuit.connect("u", ramp(true)); }), {"a state, not a sensor"});
  check_mentions(error_of([&] { circuit.connect("camera", Sensor{}); }), {"needs a function"});
  EventLog<double> unused;
  Actuator sink = into(unused, true);
  sink.encoding = Encoding::bytes;
  check_mentions(error_of([&] { circuit.connect("u", sink); }), {"complex", "bytes"});
  sink.initial = circuit.zeros({3});
  check_mentions(error_of([&] { circuit.connect("camera", sink); }), {"initial value", "[3]"});
  circuit.connect("camera", ramp(true));
  check_mentions(error_of([&] { circuit.connect("camera", ramp(true)); }), {"already has"});
}

}  // namespace pinion::testing
