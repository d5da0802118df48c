#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

Circuit adder() {
  return model_from("state u = np.array([1.0, 2.0, 3.0])\nu <== u + 10\nstate z = u * 1j\nz <== z")
      .circuit;
}

std::vector<float> floats_of(const StoredArray& stored) {
  std::vector<float> values(stored.type().element == Element::complex ? 6 : 3);
  stored.read(View(stored.type(), Encoding::f32, reinterpret_cast<std::byte*>(values.data())));
  return values;
}

Config with_shared_context(Config config) {
  config.context_sharing = true;
  return config;
}

}  // namespace

TEST_CASE("a kept array outlives its simulation unchanged, and passes into any other") {
  const std::vector<Runtime> runtimes{Runtime(interpreter_config()), Runtime(device_config()),
                                      Runtime(with_shared_context(device_config()))};
  for (const Runtime& source : runtimes) {
    const std::vector<StoredArray> kept = [&] {
      const Simulation simulation = source.launch(adder());
      const Reply reply = simulation.submit({.steps = 1, .keeps = {"u", "z"}}).get();
      simulation.step(5);
      return reply.kept;
    }();
    CHECK(kept.at(0).is_on_device() == (&source != runtimes.data()));
    CHECK(floats_of(kept.at(1)) == std::vector<float>{0, 1, 0, 2, 0, 3});
    for (const Runtime& target : runtimes) {
      const Simulation simulation = target.launch(adder());
      simulation.submit({.steps = 2, .copies = {{"u", kept.at(0)}}}).get();
      CHECK(simulation.read("u").to_vector() == Numbers{31, 32, 33});
    }
    CHECK(floats_of(kept.at(0)) == std::vector<float>{11, 12, 13});
  }
}

TEST_CASE("a stored array can refer to the caller's memory, and must have the field's type") {
  const auto values = std::make_shared<std::vector<float>>(std::vector<float>{7, 8, 9});
  const Simulation simulation = Runtime(device_config()).launch(adder());
  const StoredArray stored(
      ConstView({.shape = {3}}, Encoding::f32, reinterpret_cast<const std::byte*>(values->data())),
      values);
  CHECK_FALSE(stored.is_on_device());
  simulation.submit({.steps = 1, .copies = {{"u", stored}}}).get();
  CHECK(simulation.read("u").to_vector() == Numbers{17, 18, 19});
  CHECK(*values == std::vector<float>{7, 8, 9});
  check_mentions(error_of([&] {
                   simulation.submit({.copies = {{"z", stored}}}).get();
                 }),
                 {"'z'", "the stored array is"});
}

}  // namespace pinion::testing
