#include <random>
#include <set>

#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

using MakeStage = std::function<Field(int number, const Field& x)>;

/// Eight chains of eight stages, which meet in diamonds after every second one.
Circuit box(const MakeStage& stage) {
  Circuit circuit;
  const State u = circuit.state("u", floor(8 * circuit.uniform({3, 5}, 1)));
  std::vector<Field> layer(8, u);
  for (int depth = 0; depth < 8; ++depth) {
    const std::vector<Field> before = layer;
    for (int k = 0; k < 8; ++k)
      layer[k] = stage(8 * depth + k, depth % 2 == 0 ? before[k] : before[k] + before[(k + 1) % 8]);
  }
  Field total = layer[0];
  for (int k = 1; k < 8; ++k) total = total + layer[k];
  u.set_next(modulo(total, 17.0));
  return circuit;
}

}  // namespace

TEST_CASE("64 CPU kernels with random delays give the right answer under every thread policy") {
  const Snapshot expected =
      run(box([](int k, const Field& x) { return x + k; }), interpreter_config(), 3);
  const Circuit hosted = box([](int k, const Field& x) {
    const auto delays = std::make_shared<std::minstd_rand>(k + 1);
    return on_host("stage" + std::to_string(k), x, [=](double value) {
      if ((*delays)() % 30 == 0)
        std::this_thread::sleep_for(std::chrono::microseconds((*delays)() % 1500));
      return value + k;
    });
  });
  for (const Config& config : thread_policies(device_config())) {
    INFO(config.thread_sharing, config.cpu_kernel_thread_sharing);
    check_same_bits(run(hosted, config, 3), expected);
  }
  check_same_bits(run(hosted, thread_policies(interpreter_config()).back(), 3), expected);
}

TEST_CASE("a CPU kernel holds up neither another chain nor the device") {
  std::atomic<bool> other_chain_ended = false;
  Circuit circuit;
  const State u = circuit.state("u", circuit.full({4, 4}, 1.0));
  const Field slow = on_host("slow", u + 1, [&](double x) {
    return eventually([&] { return other_chain_ended.load(); }) ? x : -1000;
  });
  const Field first = on_host("first", u + 2, [](double x) { return x; });
  const Field second = on_host("second", 2 * first, [&](double x) {
    other_chain_ended = true;
    return x;
  });
  u.set_next(on_host("after", 3 * slow, [](double x) { return x; }) + second);
  CHECK(run(circuit, device_config(), 1).at("u")[0] == 12);
}

TEST_CASE("device work that needs no CPU kernel is not fused with work that does") {
  Circuit circuit;
  const State u = circuit.state("u", circuit.uniform({64, 64}, 1));
  const State v = circuit.state("v", circuit.uniform({64, 64}, 2));
  u.set_next(2 * on_host("host", sin(u), [](double x) { return x; }));
  v.set_next(exp(laplacian(v)));
  const Plan plan = plan_for(circuit, gpu_target());
  const optimizer::Phase& step = plan.circuit.phases[plan.circuit.step_phases[0]];
  REQUIRE(step.tasks.size() == 4);
  const auto dependencies = step.dependencies();
  CHECK(std::ranges::count_if(dependencies, [](const auto& one) { return one.empty(); }) == 2);
  check_mentions(plan.circuit.time_blocking, {"host is in the feedback loop"});
}

TEST_CASE("the thread policy decides which threads run CPU kernels") {
  for (const Config& config : thread_policies(interpreter_config())) {
    EventLog<std::thread::id> threads;
    const auto noted = [&](double x) {
      threads.add(std::this_thread::get_id());
      return x;
    };
    Circuit circuit;
    const State u = circuit.state("u", 0.0);
    u.set_next(on_host("a", u, noted) + on_host("b", u, noted) + on_host("c", u, noted));
    run(circuit, config, 2);
    const std::vector<std::thread::id> all = threads.entries();
    CHECK(std::set(all.begin(), all.end()).size() == (config.cpu_kernel_thread_sharing ? 1 : 3));
  }
}

TEST_CASE("a CPU kernel runs only when its result is needed, and once for each time") {
  std::map<std::string, std::atomic<int>> calls;
  const auto counted = [&](const std::string& name, const Field& x) {
    return on_host(name, x, [&count = calls[name]](double value) {
      ++count;
      return value + 1;
    });
  };
  Circuit circuit;
  const Field gain = circuit.param("gain", 1.0);
  const State u = circuit.state("u", counted("initial", gain));
  const Field next =
      counted("loop", u) + counted("of_param", gain) + counted("fixed", circuit.zeros({}));
  u.set_next(next);
  circuit.probe("next", next);
  circuit.probe("unread", counted("unread", u));
  counted("dead", u);
  const Simulation simulation = Runtime(device_config()).launch(circuit);
  for (int time = 0; time < 5; ++time) {
    CHECK(simulation.read("next").scalar() == 6 + 4 * time);
    simulation.step();
  }
  const std::map<std::string, int> expected{{"dead", 0}, {"fixed", 1},    {"initial", 1},
                                            {"loop", 5}, {"of_param", 1}, {"unread", 0}};
  CHECK(std::map<std::string, int>(calls.begin(), calls.end()) == expected);
  CHECK(simulation.read("next").scalar() == 26);
  simulation.set("gain", 2.0);
  CHECK(simulation.read("next").scalar() == 27);
  simulation.write("u", 0.0);
  CHECK(simulation.read("next").scalar() == 5);
}

TEST_CASE("a CPU kernel takes several inputs, and gives outputs of other types") {
  const std::vector<FieldType> types{{{2}, {}, Element::complex}, {{}, {40}}, {{7}}};
  const CpuOperator mix("mix", types, [](const auto& in, const auto& out) {
    const auto pairs = in[0].template values<float>();
    for (std::size_t i = 0; i < 2; ++i)
      out[0].template values<std::complex<float>>()[i] = {pairs[2 * i], pairs[2 * i + 1]};
    for (std::size_t i = 0; i < 40; ++i) out[1].set(i, in[1][0] * static_cast<double>(i));
  });
  Circuit circuit;
  const std::vector<Field> outputs =
      mix.apply({circuit.field(Array({2, 2}, {1, 2, 3, 4}), 1), circuit.param("scale", 0.5)});
  circuit.probe("z", outputs[0]);
  circuit.probe("total", reduce_sum(outputs[1]));
  for (const Config& config : {device_config(), interpreter_config()}) {
    const Snapshot found = run(circuit, config, 0);
    CHECK(found.at("z").complex_at(1) == std::complex<double>(3, 4));
    CHECK(found.at("total").scalar() == 390);
  }
  check_mentions(error_of([&] { mix(outputs[2]); }), {"3 outputs", "apply"});
  check_mentions(error_of([&] { circuit.require(reduce_sum(outputs[1]), ""); }), {"'mix'"});
}

TEST_CASE("applying one operator object twice is a warning, which a switch turns off") {
  const CpuOperator same("same", {FieldType{}},
                         [](const auto& in, const auto& out) { out[0].set(0, in[0][0]); });
  Circuit circuit;
  const State u = circuit.state("u", 1.0);
  circuit.probe("once", same(u));
  Config config = interpreter_config();
  const auto warnings = [&] { return standard_error_of([&] { Runtime(config).launch(circuit); }); };
  CHECK(warnings().empty());
  u.set_next(same(u + 1));
  check_mentions(warnings(), {"warning", "'same' is applied more than once"});
  config.check_user_operators = false;
  CHECK(warnings().empty());
}

}  // namespace pinion::testing
