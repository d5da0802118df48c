#include <doctest/doctest.h>

#include <pinion/pinion.hpp>

#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

/// Halves a line until its largest value is below a param, and counts the halvings.
Circuit halving_circuit() {
  Circuit circuit;
  const Field limit = circuit.param("limit", 1.0);
  const State line = circuit.state("line", np::arange(circuit, 0, 9, 4));
  const Fields last = repeat_while([&](const Fields& x) { return np::max(x[0]) >= limit; },
                                   {line, circuit.zeros({})},
                                   [](const Field& index, const Fields& x) {
                                     return Fields{x[0] / 2, index + 1};
                                   });
  circuit.probe("count", last[1]);
  line.set_next(branch(
      last[1] > 2,
      [&] {
        return Fields{np::assign(last[0], {Range{0, -1}}, -1)};
      },
      [&] { return Fields{np::roll(last[0], {1})}; })[0]);
  return circuit;
}

}  // namespace

TEST_CASE("loops, branches and ensembles are built in C++") {
  Config config = interpreter_config();
  config.max_iterations = 100;
  const Runtime runtime(config);
  const Simulation all =
      runtime.launch(make_ensemble(halving_circuit(), {.sweeps = {{"limit", {1, 3, 9}}}}));
  CHECK(all.read("count").to_vector() == std::vector<double>{4, 2, 0});
  all.step(1);
  CHECK(all.read("line").to_vector() == std::vector<double>{-1, -1, 0.5, 2, 0, 1, 8, 0, 4});

  const Simulation endless = runtime.launch(halving_circuit());
  endless.set("limit", 0.0);
  check_mentions(error_of([&] { endless.step(1); }), {"max-iterations"});
}

TEST_CASE("a loop in C++ keeps its types, and its fields inside") {
  Circuit circuit;
  const State u = circuit.state("u", circuit.zeros({4}));
  const auto shrink = [](const Field& /*index*/, const Fields& x) {
    return Fields{np::diff(x[0])};
  };
  check_mentions(error_of([&] { repeat(3, {u}, shrink); }), {"[4]", "[3]"});

  std::optional<Field> escaped;
  repeat(3, {u}, [&](const Field& /*index*/, const Fields& x) {
    return Fields{escaped.emplace(x[0] + 1)};
  });
  check_mentions(error_of([&] {
                   u.set_next(escaped.value());
                   Runtime(interpreter_config()).launch(circuit);
                 }),
                 {"used outside"});
}

}  // namespace pinion::testing
