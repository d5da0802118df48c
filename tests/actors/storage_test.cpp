#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

/// The state holds quarters from 1 to 64.75.
Circuit counter_in_bytes() {
  Circuit circuit;
  const State u = circuit.state("u", circuit.full({3, 5}, 1.1));
  circuit.set_storage(u, {.kind = StorageFormat::u8, .scale = 4.0, .offset = 1.0});
  u.set_next(u + 0.3);
  circuit.probe("third", quantize(u / 3, {StorageFormat::bf16}));
  return circuit;
}

}  // namespace

TEST_CASE("writes and patches are rounded, and reads and windows give the rounded values") {
  for (const Config& config :
       {interpreter_config(), device_config(), placed(device_config(), slabs_on_best_devices(2))}) {
    const Simulation simulation = Runtime(config).launch(counter_in_bytes());
    simulation.write("u", Array({3, 5}, Numbers(15, 2.3)));
    const Reply reply =
        simulation
            .submit({.patches = {{"u", {1, 1}, Array({2, 3}, {0, 3.4, 99, 5.125, 5.375, NAN})}},
                     .reads = {"u"},
                     .windows = {{"u", {1, 1}, {2, 2}, {1, 2}}, {"third", {0, 0}, {1, 1}, {1, 1}}}})
            .get();
    CHECK(reply.reads.at(0).to_vector() ==
          Numbers{2.25, 2.25, 2.25, 2.25, 2.25, 2.25, 1, 3.5, 64.75, 2.25, 2.25, 5, 5.5, 1, 2.25});
    CHECK(reply.windows.at(0).to_vector() == Numbers{1, 64.75, 5, 1});
    CHECK(reply.windows.at(1).to_vector() == Numbers{0.75});
  }
}

TEST_CASE("actuators see the values of narrow fields") {
  for (const Config& config : {interpreter_config(), device_config()}) {
    Circuit circuit = counter_in_bytes();
    std::map<std::string, Numbers> seen;
    for (const std::string name : {"u", "third"}) {
      Numbers& own = seen[name];
      circuit.connect(
          name, Actuator{.write = [&own](const ConstView& value,
                                         std::int64_t) { own.push_back(value.values<float>()[7]); },
                         .pipelined = false});
    }
    Runtime(config).launch(circuit).step(2);
    CHECK(seen["u"] == Numbers{1, 1.25, 1.5});
    CHECK(seen["third"] == Numbers{171. / 512, 213. / 512, 0.5});
  }
}

TEST_CASE("a kept array stays narrow, and passes into a field of any format") {
  Config config = device_config();
  config.context_sharing = true;
  const Runtime runtime(config);
  const std::vector<StoredArray> kept =
      runtime.launch(counter_in_bytes()).submit({.steps = 1, .keeps = {"u", "third"}}).get().kept;
  CHECK(kept.at(0).device_bytes() == 3 * 8);
  CHECK(kept.at(1).device_bytes() == 3 * 8 * 2);
  for (const auto& [format, expected] :
       {std::pair{"u8,scale=4,offset=1", 1.25}, std::pair{"u8", 1.0}, std::pair{"f32", 1.25}}) {
    Circuit circuit = counter_in_bytes();
    circuit.set_storage("u", parse_storage_format(format));
    const Reply reply =
        runtime.launch(circuit).submit({.reads = {"u"}, .copies = {{"u", kept.at(0)}}}).get();
    CHECK(reply.reads.at(0).to_vector() == Numbers(15, expected));
  }
}

}  // namespace pinion::testing
