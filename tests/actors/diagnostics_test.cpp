#include <fmt/ranges.h>

#include <set>

#include "core/support/files.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

std::int64_t occurrences(const std::string& text, const std::string& part) {
  std::int64_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

const KernelProfile& kernel_in(const Profile& profile, std::string_view phase) {
  const auto found = std::ranges::find(profile.kernels, phase, &KernelProfile::phase);
  REQUIRE(found != profile.kernels.end());
  return *found;
}

}  // namespace

TEST_CASE("a profile has each kernel's count, bytes and lines, and the phases of the build") {
  const Model model =
      model_from("state u = zeros([64, 64])\nhalf = u * 0.5\n\nu <== half + 1\nprobe top = -u");
  for (Config config : {device_config(), interpreter_config()}) {
    config.profile = true;
    config.steps_per_launch = 1;
    const CapturedLog log(config);
    const Simulation simulation = Runtime(config).launch(model.circuit);
    simulation.step(7);
    simulation.read("top");

    const Profile profile = simulation.profile();
    CHECK(profile.steps == 7);
    const KernelProfile& step = kernel_in(profile, "step");
    CHECK(step.count == 7);
    CHECK(step.seconds > 0);
    CHECK(step.share == 1);
    CHECK(step.bytes == 2 * 4 * 64 * 64);
    CHECK(step.lines == "model.pin:2,4");
    CHECK(kernel_in(profile, "probe_top").share == 0);
    for (const char* phase : {"read the model", "lower", "fuse", "allocate"})
      CHECK(std::ranges::count(profile.build, phase, &BuildPhase::name) == 1);
  }
}

TEST_CASE("profiled CPU kernels still run side by side, and each actor has a track") {
  const Scratch scratch;
  Config config = device_config();
  config.trace = scratch.path() / "trace.json";
  Circuit circuit;
  std::atomic<int> arrived = 0;
  const auto meet = [&](double value) {
    const int goal = (arrived++ / 2 + 1) * 2;
    CHECK(eventually([&] { return arrived >= goal; }));
    return value;
  };
  const State u = circuit.state("u", 0.0);
  u.set_next(on_host("left", u, meet) + on_host("right", u, meet) +
             circuit.sensor("in", 0.0, ramp(true)));
  EventLog<double> seen;
  circuit.connect("u", into(seen, true));
  {
    const Simulation simulation = Runtime(config).launch(circuit);
    simulation.step(5);
    const Profile profile = simulation.profile();
    CHECK(std::ranges::count_if(profile.kernels, [](const KernelProfile& kernel) {
            return kernel.is_on_host && kernel.count == 5 && kernel.share > 0;
          }) == 2);
    CHECK(std::ranges::is_sorted(profile.kernels, std::greater(), &KernelProfile::share));
  }
  check_mentions(read_file(config.trace),
                 {"\"supervisor\"", "\"device actor\"", "\"builder\"", "\"compute queue\"",
                  "\"the CPU kernel 'left'\"", "\"the CPU kernel 'right'\"", "\"the sensor 'in'\"",
                  "\"the actuator 'u'\""});
}

TEST_CASE("profiles are printed every so many steps, after each call, or at the end") {
  for (const auto& [name, size, count] : {std::tuple("profile", "10 steps", 3),
                                          {"dump-profile-on-execution", "15 steps", 2},
                                          {"dump-profiles-on-exit", "30 steps", 1}}) {
    Config config = interpreter_config();
    config.set(name, "true");
    config.profile_size = 10;
    const CapturedLog log(config);
    {
      const Simulation simulation =
          Runtime(config).launch(model_from("state c = 0\nc <== c + 1").circuit);
      simulation.step(15);
      simulation.step(15);
    }
    CHECK(occurrences(log.text(), "profile of") == count);
    CHECK(occurrences(log.text(), std::string("profile of ") + size) == count);
  }
}

TEST_CASE("a sink takes the whole log") {
  Config config = device_config();
  config.dump_flags = config.print_source = true;
  const CapturedLog log(config);
  CHECK(standard_error_of([&] {
          run(model_from("state c = 0\nc <== c + 1").circuit, config, 1);
        }).empty());
  check_mentions(log.text(),
                 {"kernel ", "tune = off  # the program", "optimize = true  # default"});
}

TEST_CASE("an observer sees the circuit after each pass") {
  std::vector<std::string> passes;
  std::map<std::string, std::string> texts;
  const Config config{.steps_per_launch = 2, .pass_observer = [&](const CompilerPass& pass) {
                        CHECK(pass.text().empty() == (pass.nodes == 0));
                        if (pass.part == "circuit" || pass.part.starts_with("step"))
                          passes.push_back(pass.name);
                        texts[pass.name] = pass.text();
                      }};
  plan_for(model_from("state u = zeros([64, 64])\nu <== u * (1 * u) + laplacian(u)").circuit,
           gpu_target(), config);
  CHECK(fmt::to_string(fmt::join(passes, " ")) ==
        "lower choose_methods simplify contract hoist fuse_restrictions inline_loads align_domains "
        "split_reductions fuse unroll inline_loads align_domains split_reductions fuse "
        "choose_steps allocate");
  CHECK(occurrences(texts["simplify"], "multiply(") < occurrences(texts["lower"], "multiply("));
  CHECK(occurrences(texts["simplify"], "fma(") < occurrences(texts["contract"], "fma("));
}

TEST_CASE("the graph joins fields and kernels, and marks the feedback") {
  const Model model =
      model_from("param k = 2\nstate u = zeros([8])\ngain = k + u\nu <== gain / 3\nprobe top = -u");
  const CircuitGraph graph = Runtime(device_config()).graph(model.circuit);
  REQUIRE(graph.fields.size() == 3);
  REQUIRE(graph.kernels.size() == 2);
  CHECK(graph.kernels[0].values == std::vector<std::string>{"gain", "u_next"});
  CHECK(graph.edges ==
        std::vector<CircuitGraph::Edge>{{0, 3}, {1, 3}, {1, 4}, {3, 1, true}, {4, 2}});
}

}  // namespace pinion::testing
