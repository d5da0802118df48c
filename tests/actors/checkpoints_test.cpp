#include "tests/support/host_code.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {
namespace {

/// A circuit with an actuator, and a sensor that counts its own frames. If the sensor is pipelined,
/// it has no data at every third time.
struct CircuitWithPorts {
  explicit CircuitWithPorts(bool pipelined) {
    Sensor source{.read =
                      [this, pipelined](const View& frame, std::int64_t time) {
                        asked.add(time);
                        if (pipelined && time % 3 == 2) return Reading::no_data;
                        frame.set(0, static_cast<double>(position++));
                        return Reading::data;
                      },
                  .reset = [this] { position = 0; },
                  .pipelined = pipelined,
                  .seek = [this](std::int64_t frames) { position = frames; }};
    const State total = circuit.state("total", 0.0);
    const Field in = circuit.sensor("a/b.c", 0.0, source);
    total.set_next(2 * total + in);
    circuit.actuator("out", total + in + circuit.time(), into(delivered, pipelined));
  }

  std::int64_t position = 0;
  EventLog<std::int64_t> asked;
  EventLog<double> delivered;
  Circuit circuit;
};

}  // namespace

TEST_CASE("a sensor that is reset but cannot seek is read up to the checkpoint's position") {
  for (const bool is_pipelined : {false, true}) {
    int next = 0;
    int length = 99;
    Circuit circuit;
    const Sensor source{.read =
                            [&](const View& frame, std::int64_t) {
                              frame.set(0, next);
                              return next++ < length ? Reading::data : Reading::ended;
                            },
                        .reset = [&] { next = 0; },
                        .pipelined = is_pipelined};
    const State total = circuit.state("total", 0.0);
    total.set_next(total + circuit.sensor("in", 0.0, source));
    const Simulation simulation = Runtime(interpreter_config()).launch(circuit);
    const auto half = simulation.submit({.steps = 10, .checkpoint = true}).get().checkpoint;
    simulation.submit({.reset = true, .restore = half}).get();
    simulation.step(10);
    CHECK(simulation.read("total").scalar() == 190);
    length = 4;
    check_mentions(error_of([&] { simulation.submit({.reset = true, .restore = half}).get(); }),
                   {"no seek function", "4 of the 11 frames"});
  }
}

TEST_CASE("random circuits go on from a checkpoint with the same bits") {
  const Scratch scratch;
  for (const unsigned seed : seeds(2)) {
    Circuit circuit = random_circuit(seed, seed % 2 == 0 ? Reach::global : Reach::local);
    if (seed % 3 == 1) circuit = with_random_storage(std::move(circuit), seed);
    const Simulation simulation = Runtime(device_config()).launch(circuit);
    const Reply half = simulation.submit({.steps = 5, .checkpoint = true}).get();
    simulation.step(6);
    const Snapshot expected = snapshot_of(simulation);

    half.checkpoint->notes["mine"] = "é";
    save_checkpoint(scratch.path() / "c.h5", *half.checkpoint);
    const Checkpoint loaded = load_checkpoint(scratch.path() / "c.h5");
    CHECK(loaded.notes == half.checkpoint->notes);
    simulation.restore(loaded);
    CHECK(simulation.step(6) == 11);
    check_same_bits(snapshot_of(simulation), expected);
  }
}

TEST_CASE("across a checkpoint, sensors and actuators fire once for each time") {
  const Scratch scratch;
  for (const bool pipelined : {false, true}) {
    CircuitWithPorts whole(pipelined), first(pipelined), second(pipelined);
    const Snapshot expected = run(whole.circuit, interpreter_config(), 11);

    const Simulation before = Runtime(interpreter_config()).launch(first.circuit);
    before.step(7);
    save_checkpoint(scratch.path() / "c.h5", before.checkpoint());
    const Simulation after =
        Runtime(thread_policies(device_config()).back())
            .launch(second.circuit,
                    std::make_shared<Checkpoint>(load_checkpoint(scratch.path() / "c.h5")));
    after.step(4);
    check_same_bits(snapshot_of(after), expected);
    CHECK(second.asked.entries().at(0) == 8);
    Numbers delivered = first.delivered.entries();
    std::ranges::copy(second.delivered.entries(), std::back_inserter(delivered));
    CHECK(delivered == whole.delivered.entries());

    after.reset();
    CHECK(after.read("out").scalar() == 0);
  }
}

TEST_CASE("a checkpoint that does not fit changes nothing") {
  const Simulation simulation =
      Runtime(interpreter_config())
          .launch(model_from("param k = 1\nassert k > 0\nstate c = 0\nc <== c + k").circuit);
  Checkpoint checkpoint = simulation.checkpoint();
  simulation.step(3);
  checkpoint.fields[0].value = -1.0;
  check_mentions(error_of([&] { simulation.restore(checkpoint); }), {"assertion failed"});
  checkpoint.fields.pop_back();
  check_mentions(error_of([&] { simulation.restore(checkpoint); }), {"lacks the state 'c'"});
  CHECK(simulation.read("c").scalar() == 3);
}

TEST_CASE("a state's rows can come from a function, whose failure is the restore's") {
  const Simulation simulation =
      Runtime(interpreter_config()).launch(model_from("state u = zeros([3])\nu <== u + 1").circuit);
  Checkpoint checkpoint = simulation.checkpoint();
  simulation.step(2);
  checkpoint.fields[0].read_rows = [](auto, auto) { return Array({2}, {0, 0}); };
  check_mentions(error_of([&] { simulation.restore(checkpoint); }), {"a band of 'u'"});
  CHECK(simulation.time() == 2);

  bool is_readable = false;
  checkpoint.fields[0].read_rows = [&](std::int64_t /*first*/, std::int64_t count) {
    if (count > 1 && !is_readable) throw Error("the disk is gone");
    return Array({count}, Numbers(count, 7));
  };
  check_mentions(error_of([&] { simulation.restore(checkpoint); }), {"the disk is gone"});
  CHECK(simulation.status().failure == "the disk is gone");
  is_readable = true;
  CHECK(
      simulation
          .submit({.restore = std::make_shared<Checkpoint>(checkpoint), .steps = 1, .reads = {"u"}})
          .get()
          .reads[0]
          .to_vector() == Numbers{8, 8, 8});
}

TEST_CASE("a large state goes to a checkpoint and back in bands" * doctest::test_suite("long")) {
  const Scratch scratch;
  Circuit circuit;
  // 40 components are packed into one plane, whose first axis is not the field's.
  const State u =
      circuit.state("u", circuit.uniform({1001, 420}, 1) + circuit.zeros({1001, 420}, {40}));
  u.set_next(u + circuit.sensor("in", 1.0));
  const Simulation simulation = Runtime(device_config()).launch(circuit);
  simulation.step(2);
  const Array expected = simulation.read("u");
  const Checkpoint in_place = simulation.checkpoint_in_place();
  CHECK(std::ranges::count_if(in_place.fields,
                              [](const auto& one) { return bool{one.read_rows}; }) == 1);
  check_mentions(error_of([&] { simulation.restore(in_place); }), {"save it first"});
  save_checkpoint(scratch.path() / "c.h5", in_place);
  const Checkpoint ready = open_checkpoint(scratch.path() / "c.h5");

  simulation.step();
  check_mentions(error_of([&] { save_checkpoint(scratch.path() / "c.h5", in_place); }),
                 {"taken at step 2", "now at 3"});
  CHECK((load_checkpoint(scratch.path() / "c.h5").fields.back().value == expected));
  save_checkpoint(scratch.path() / "c.h5", simulation.checkpoint());
  simulation.restore(ready);
  CHECK(simulation.time() == 2);
  CHECK((simulation.read("u") == expected));
}

TEST_CASE("a patch changes a box of a state, and a window reads some of its points") {
  for (const Config& config : {interpreter_config(), device_config()}) {
    for (const std::int64_t components : {2, 40}) {
      Circuit circuit;
      circuit.probe("total",
                    field_reduce_sum(circuit.state("u", circuit.zeros({4, 5}, {components}))));
      const Simulation simulation = Runtime(config).launch(circuit);
      Array box = Array::zeros({2, 3, components}, Precision::f64);
      Array expected = Array::zeros({4, 5, components}, Precision::f32);
      for (std::int64_t i = 0; i < 6 * components; ++i) {
        box.set(i, static_cast<double>(i));
        expected.set(i + (i < 3 * components ? 7 : 9) * components, static_cast<double>(i));
      }
      const Reply reply =
          simulation.submit({.patches = {{"u", {1, 2}, box}}, .reads = {"u", "total"}}).get();
      CHECK(reply.reads[0] == expected);
      CHECK(reply.reads[1][0] == 15 * components);
      const Array window =
          simulation.submit({.windows = {{"u", {1, 0}, {2, 3}, {1, 2}}}}).get().windows[0];
      REQUIRE(window.shape() == Shape{2, 3, components});
      for (std::int64_t point = 0; point < 6; ++point)
        CHECK(window[point * components + 1] ==
              expected[(5 + point / 3 * 5 + point % 3 * 2) * components + 1]);
      check_mentions(error_of([&] {
                       simulation.submit({.windows = {{"u", {1, 1}, {2, 3}, {1, 2}}}}).get();
                     }),
                     {"does not lie within"});
      check_mentions(error_of([&] {
                       simulation.submit({.patches = {{"u", {3, 2}, box}}}).get();
                     }),
                     {"does not lie within"});
    }
  }
}

}  // namespace pinion::testing
