#include "tests/support/helpers.hpp"

namespace pinion::testing {

TEST_CASE("a circuit built in C++ steps, and follows its params") {
  Circuit circuit;
  const State u = circuit.state("u", circuit.zeros({64, 64}));
  const Field heat = circuit.param("heat", 0.5);
  u.set_next(u + 0.2 * laplacian(u, Border::cyclic) + heat);
  circuit.probe("total", field_reduce_sum(u));

  const Simulation simulation = Runtime(device_config()).launch(circuit);
  simulation.step(10);
  simulation.set("heat", 1.0);
  CHECK(simulation.step_async(10).get() == 20);
  CHECK(simulation.read("total").scalar() == 61440);
}

TEST_CASE("a circuit refuses what it cannot mean") {
  Circuit circuit;
  Circuit other;
  const State u = circuit.state("u", circuit.zeros({2}));
  check_mentions(error_of([&] { u + other.zeros({2}); }), {"different circuits"});
  check_mentions(error_of([&] { circuit.param("u", 1.0); }), {"already a state"});
  check_mentions(error_of([&] {
                   circuit.set_initial("u", Array({3}, {1, 2, 3}));
                 }),
                 {"[2]", "[3]"});
  check_mentions(error_of([&] { Array({2, 2}, {1, 2, 3}); }), {"[2, 2]", "3 values"});
}

TEST_CASE("another state's initial value follows a replaced one") {
  Model model = model_from("state a = zeros([2])\nstate b = a + 1");
  model.circuit.set_initial("a", Array({2}, {5, 7}));
  CHECK(run(model.circuit, interpreter_config(), 0).at("b").to_vector() == Numbers{6, 8});
}

TEST_CASE("switches parse, show and refuse their values") {
  Config config;
  for (const SwitchInfo& info : switches()) {
    const std::string before = config.get(info.name);
    config.set(info.name, before);
    CHECK(config.get(info.name) == before);
  }
  config.set("execution-mode", "GPU, Jtp");
  CHECK(config.execution_mode == std::vector{ExecutionMode::gpu, ExecutionMode::threads});
  check_mentions(error_of([&] { config.set("thread-shareing", "1"); }),
                 {"did you mean 'thread-sharing'"});
  check_mentions(error_of([&] { config.set("optimize", "ture"); }),
                 {"optimize", "did you mean 'true'"});
  check_mentions(error_of([&] { config.set("steps-per-launch", "0"); }), {"out of range"});
}

TEST_CASE("the interpreter keeps apart two probes that differ only in a call") {
  const Model model = model_from(
      "state x = field([[1, 2], [3, 4]])\n"
      "probe rows = real_part(fft_rows(x))\n"
      "probe both = real_part(fft(x))\n");
  const Snapshot result = run(model.circuit, interpreter_config(), 0);
  CHECK(result.at("rows").to_vector() == Numbers{3, -1, 7, -1});
  CHECK(result.at("both").to_vector() == Numbers{10, -2, -4, 0});
}

TEST_CASE("an operator is called by its name, with the arguments that a model would give it") {
  Circuit circuit;
  const Field x = circuit.field(Array({3}, {1, 2, 3}));
  const auto probe = [&](const std::string& name, const Argument& result) {
    circuit.probe(name, std::get<Field>(result));
  };
  probe("rolled", call_operator(circuit, "np.roll", {x, std::int64_t{1}}));
  probe("curved", call_operator(circuit, "laplacian", {x}, {{"border", std::string("cyclic")}}));
  const Snapshot result = run(circuit, interpreter_config(), 0);
  CHECK(result.at("rolled").to_vector() == Numbers{3, 1, 2});
  CHECK(result.at("curved").to_vector() == Numbers{3, 0, -3});
  check_mentions(error_of([&] { call_operator(circuit, "np.rol", {x}); }), {"'np.rol'"});
  check_mentions(error_of([&] { call_operator(circuit, "load", {std::string("a.npy")}); }),
                 {"'a.npy'", "only a model"});
}

}  // namespace pinion::testing
