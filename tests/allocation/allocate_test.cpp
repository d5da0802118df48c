#include <set>

#include <numeric>

#include "allocation/memory.hpp"
#include "tests/support/host_code.hpp"

namespace pinion::testing {
namespace {

constexpr std::int64_t plane_bytes = std::int64_t{4} * 256 * 256;

Plan gpu_plan(const std::string& text, const Config& config) {
  return plan_for(model_from("state u = uniform([256, 256], seed=1)\n" + text).circuit,
                  gpu_target(), config);
}

}  // namespace

TEST_CASE("a changing state is a flip-flop, and a constant one a single buffer") {
  CHECK(allocation::device_bytes(gpu_plan("u <== laplacian(u)", {})) == 2 * plane_bytes);
  CHECK(allocation::device_bytes(gpu_plan("state mask = u\nu <== mask * laplacian(u)", {})) ==
        3 * plane_bytes);
}

TEST_CASE("a delay line rotates its buffers, and copies nothing") {
  const Plan plan =
      gpu_plan("state a = u\nstate b = u\nu <== u - b\na <== u\nb <== a", {.steps_per_launch = 1});
  CHECK(allocation::device_bytes(plan) == 4 * plane_bytes);
  CHECK(step_kernels(plan).at(0).outputs.size() == 1);

  allocation::Binding binding(plan);
  const allocation::BufferId first = binding[0];
  for (int step = 0; step < 2; ++step)
    binding.rotate(plan.rotations[plan.circuit.step_phases.back()]);
  CHECK(binding[2] == first);
}

TEST_CASE("an unfused chain of fifty stages shares two latches") {
  const std::string chain =
      "def chain(x):\n    for i in range(50):\n        x = sin(x)\n    return x\nu <== chain(u)";
  const Plan shared = gpu_plan(chain, {.optimize = false});
  CHECK(step_kernels(shared).size() == 50);
  CHECK(allocation::device_bytes(shared) == (2 + 2) * plane_bytes);
  CHECK(allocation::device_bytes(gpu_plan(chain, {.optimize = false, .buffer_sharing = false})) ==
        (2 + 49) * plane_bytes);
}

TEST_CASE("branches between CPU kernels, which can overtake each other, share no latch") {
  Circuit circuit;
  const State u = circuit.state("u", circuit.zeros({256, 256}));
  const auto chain = [&](double seed) {
    Field x = u + seed;
    for (int link = 0; link < 4; ++link)
      x = 2 * on_host("link", x, [](double value) { return value; });
    return x;
  };
  u.set_next(chain(1) + chain(2));
  const Plan plan = plan_for(circuit, gpu_target());
  const optimizer::Phase& step = plan.circuit.phases[plan.circuit.step_phases[0]];
  const auto dependencies = step.dependencies();
  std::vector<std::size_t> origin;
  std::map<allocation::BufferId, std::set<std::size_t>> origins_of_values;
  for (std::size_t task = 0; task < step.tasks.size(); ++task) {
    origin.push_back(dependencies[task].empty() ? task : origin[dependencies[task][0]]);
    for (RegisterId id : step.tasks[task].writes)
      origins_of_values[plan.buffer_of[id]].insert(origin.back());
  }
  CHECK(origins_of_values.size() == 2 + 2 + 1);
  for (const auto& entry : origins_of_values) CHECK(entry.second.size() == 1);
}

TEST_CASE("a plan that is cut short is refused") {
  const std::string bytes = serialise(gpu_plan("u <== u + 1", {}));
  check_mentions(error_of([&] { allocation::deserialise(bytes.substr(0, bytes.size() / 2)); }),
                 {"damaged"});
}

TEST_CASE("a plan's memory includes its sorts, its channels and the trials of its routines") {
  constexpr std::int64_t points = 1000;
  Model model = model_from("sensor s = zeros([1000])\nprobe middle = field_reduce_median(s)\n");
  model.circuit.connect("s", {.read = [](const View&, std::int64_t) { return Reading::data; },
                              .encoding = Encoding::f64,
                              .buffers = 5});
  optimizer::Target target = gpu_target();
  const Plan plan = plan_for(model.circuit, target);
  const allocation::MemoryNeed need = memory_need(plan);
  const std::int64_t planned = std::reduce(plan.buffer_bytes.begin(), plan.buffer_bytes.end());
  CHECK(need.lasting == planned + (5 * 8 + 16) * points);
  CHECK(need.peak == need.lasting + 4 * (points + 1));
  CHECK(need.largest == 8 * points);
  target.cpu_vector_width = 8;
  CHECK(memory_need(plan_for(model.circuit, target)).peak > need.peak + points * 5 * 8);
}

}  // namespace pinion::testing
