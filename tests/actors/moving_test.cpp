// Simulations that change their devices.
#include "core/support/files.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

Config stepwise_config() {
  Config config = device_config();
  config.steps_per_launch = 1;
  return config;
}

}  // namespace

TEST_CASE("sensors, actuators, CPU kernels and subscribers are unaffected by a move") {
  const auto events_of = [](const Config& config, const std::vector<Placement>& moves) {
    EventLog<double> events;
    EventLog<double> samples;
    Circuit circuit;
    Sensor sensor = ramp(true);
    sensor.reset = [&] { events.add(-1); };
    const State u = circuit.state("u", circuit.uniform({40, 8}, 1));
    const Field input = circuit.sensor("input", circuit.full({}, 0), sensor);
    const Field halved = on_host("halve", u, [](double value) { return value / 2; });
    u.set_next(circuit.param("gain", 1.0) * shift(halved, {1, 0}, Border::cyclic) + input);
    circuit.actuator("total", field_reduce_sum(u), into(events, true));

    const Simulation simulation = Runtime(config).launch(circuit);
    const Subscription subscription =
        simulation.subscribe("u", 2, [&](const Sample& sample) { samples.add(sample.value[163]); });
    simulation.set("gain", 0.75);
    for (std::size_t segment = 0; segment < 3; ++segment) {
      Future<std::int64_t> steps = simulation.step_async(3);
      if (segment < moves.size()) {
        simulation.move_to(moves[segment]);
        CHECK(simulation.status().devices.size() ==
              std::max<std::size_t>(moves[segment].devices.size(), 1));
      }
      CHECK(steps.get() == 3 + 3 * segment);
    }
    return std::pair(events.entries(), samples.entries());
  };
  const auto expected = events_of(stepwise_config(), {});
  CHECK(expected.first.size() == 11);
  for (const Config& config : thread_policies(stepwise_config()))
    CHECK(events_of(config, {slabs_on_best_devices(2), {}}) == expected);
}

TEST_CASE("a background run goes on through a move to a worker, and stays if a move fails") {
  const Scratch certificates;
  Config config = stepwise_config();
  config.certificates = make_certificates(certificates.path());
  const Circuit circuit = benchmark_model("gray_scott", 64);
  const Simulation simulation = Runtime(config).launch(circuit);
  std::optional<Worker> worker(std::in_place, config, "127.0.0.1:0");
  const std::string address = worker->address();
  const auto keeps_stepping = [&] {
    return eventually([&, start = simulation.time()] { return simulation.time() > start; });
  };

  simulation.run();
  simulation.move_to({.devices = {best_device().info.number},
                      .workers = {address},
                      .partition = Partition::slabs});
  check_mentions(simulation.status().devices.at(1), {address});
  CHECK(keeps_stepping());
  check_mentions(error_of([&] { simulation.move_to({.devices = {4096}}); }), {"no device 4096"});
  CHECK(keeps_stepping());
  simulation.stop();
  const Checkpoint checkpoint = simulation.checkpoint();
  check_same_bits(snapshot_of(simulation), run(circuit, config, checkpoint.time));

  worker.reset();
  CHECK(eventually([&] { return simulation.status().lost_worker == address; }));
  CHECK_THROWS_AS(simulation.move_to({.workers = {address}}), WorkerLost);
  simulation.move_to({});
  check_mentions(error_of([&] { simulation.step(); }), {"needs a reset", address});
  simulation.restore(checkpoint);
  CHECK(simulation.step(2) == checkpoint.time + 2);
  check_same_bits(snapshot_of(simulation), run(circuit, config, checkpoint.time + 2));
}

TEST_CASE("a simulation goes back if its new devices fail to start") {
  const Scratch folder;
  Config config = stepwise_config();
  config.certificates = make_certificates(folder.path());
  const Circuit circuit = benchmark_model("gray_scott", 64);
  const Simulation simulation = Runtime(config).launch(circuit);
  simulation.step(3);

  Config broken = config;
  broken.device_config = folder.path() / "devices.json";
  const DeviceInfo device = best_device().info;
  write_file(broken.device_config, R"({"OPTIMIZATION_FLAGS": "-Dglobal=@", "PLATFORMS": {")" +
                                       device.platform + R"(": {"DEVICES": {")" + device.name +
                                       "\": {}}}}}");
  const Worker worker(broken, "127.0.0.1:0");
  check_mentions(error_of([&] { simulation.move_to({.workers = {worker.address()}}); }),
                 {"stays where it was", worker.address()});
  CHECK(simulation.status().device == device.name);
  simulation.step(2);
  check_same_bits(snapshot_of(simulation), run(circuit, config, 5));
}

}  // namespace pinion::testing
