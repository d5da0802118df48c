// What the optimizer did. Other tests check that the answers are right.

#include "optimizer/tiling/exchange.hpp"
#include "optimizer/tiling/tiles.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

using ir::Op;
using optimizer::Kernel;

const char* const grid = "const size = [2048, 2048]\nstate u = uniform(size, seed=1)\n";

std::vector<Kernel> kernels_of(const std::string& text,
                               const optimizer::Target& target = gpu_target()) {
  return step_kernels(plan_for(model_from(grid + text).circuit, target));
}

int count_of(Op op, const std::vector<Kernel>& kernels) {
  int count = 0;
  for (const Kernel& kernel : kernels) {
    for (ir::NodeId id = 0; id < kernel.graph.size(); ++id)
      count += static_cast<int>(kernel.graph[id].op == op);
  }
  return count;
}

std::int64_t steps_per_launch(const Plan& plan) {
  return plan.circuit.phases[plan.circuit.step_phases[0]].steps;
}

}  // namespace

TEST_CASE("Gray-Scott, wave3d and lbm are one kernel a step, and are blocked in time") {
  for (const optimizer::Target& target : {gpu_target(), cpu_target()}) {
    for (const auto& [name, n] : {std::pair{"gray_scott", 4096}, {"wave3d", 512}, {"lbm", 4096}}) {
      const Circuit circuit = benchmark_model(name, n);
      const Plan plan = plan_for(circuit, target);
      CHECK(step_kernels(plan).size() == 1);
      CHECK(steps_per_launch(plan) >= 3);
      CHECK(plan.circuit.phases[plan.circuit.step_phases[0]].tasks.size() == 1);
      CHECK(steps_per_launch(plan_for(circuit, target, {.steps_per_launch = 2})) == 2);
      CHECK(steps_per_launch(plan_for(circuit, target, {.steps_per_launch = 1})) == 1);
    }
  }
}

TEST_CASE("conjugate gradients take two passes over the grid, and move eight planes") {
  const Plan plan = plan_for(benchmark_model("poisson_cg", 4096), gpu_target());
  int passes = 0;
  double bytes = 0;
  for (const Kernel& kernel : step_kernels(plan)) {
    passes += static_cast<int>(kernel.domain.size() == 2);
    const optimizer::Traffic traffic = traffic_of(kernel, gpu_target());
    bytes += traffic.read + traffic.written;
  }
  CHECK(passes == 2);
  CHECK(bytes / (4.0 * 4096 * 4096) == doctest::Approx(8).epsilon(0.001));
  check_mentions(plan.circuit.time_blocking, {"a reduction at poisson_cg.pin:10"});
}

TEST_CASE("dead code goes, and equal expressions are computed once") {
  const auto kernels = kernels_of("unused = sin(u)\nprobe p = cos(u)\nu <== exp(u) * exp(1 * u)");
  CHECK(count_of(Op::exp, kernels) == 1);
  CHECK(count_of(Op::sin, kernels) + count_of(Op::cos, kernels) == 0);
}

TEST_CASE("what does not depend on time is hoisted if it is dear, and recomputed if it is cheap") {
  const auto dear = kernels_of(
      "param k = 1\nu <== u * exp(sin(k * sin(coordinates(size, 1)))) + normal(size, seed=2)");
  CHECK(count_of(Op::exp, dear) + count_of(Op::random, dear) == 0);
  CHECK(dear.at(0).inputs.size() == 3);
  CHECK(kernels_of("u <== where(coordinates(size, 0) < 5, 0, u)").at(0).inputs.size() == 1);
}

TEST_CASE("siblings share a kernel, and pointwise work joins its reduction") {
  CHECK(kernels_of("state v = u\nu <== u + 1\nv <== v * 2").size() == 1);
  const auto kernels = kernels_of("state s = 0\ns <== field_reduce_sum(exp(u) * s)\nu <== u + s");
  REQUIRE(kernels.size() == 2);
  CHECK(count_of(Op::exp, {kernels[0]}) == 1);
  CHECK(count_of(Op::reduce, {kernels[0]}) == 1);
}

TEST_CASE("a chain of stencils is one kernel, with a window of three rows for each link") {
  for (const optimizer::Target& target : {gpu_target(), cpu_target()}) {
    const auto kernels =
        kernels_of("u <== laplacian(laplacian(laplacian(u, 'reflect'), 1), 'cyclic')", target);
    REQUIRE(kernels.size() == 1);
    const optimizer::Pipeline pipeline = find_stages(kernels[0], target);
    CHECK(pipeline.windows.size() ==
          (target.schedule_kind == optimizer::ScheduleKind::gpu ? 3 : 2));
    for (const auto& window : pipeline.windows) CHECK(window.second.rows == 3);
  }
}

TEST_CASE("fusion keeps within the device's arguments and local memory") {
  optimizer::Target small = gpu_target();
  small.max_buffers = 24;
  small.local_bytes = 2048;
  small.has_ptx = false;
  std::string text = "total = u\nfor i in range(12):\n    total = laplacian(total)\n";
  for (int k = 0; k < 60; ++k)
    text += "state s" + std::to_string(k) + " = u\ntotal += s" + std::to_string(k) + "\n";
  const auto kernels = kernels_of(text + "u <== total", small);
  CHECK(kernels.size() > 2);
  CHECK(kernels.size() < 12);
  for (const Kernel& kernel : kernels) {
    const optimizer::Pipeline pipeline = find_stages(kernel, small);
    CHECK(kernel.inputs.size() + kernel.outputs.size() <= 24);
    CHECK(plan_exchange(pipeline, find_neighbour_reads(pipeline, kernel.tile), kernel.tile, small)
              .local_bytes(kernel.tile, small) <= 2048);
  }
}

TEST_CASE("a probed reduction leaves time blocking on, and a flip is named as its obstacle") {
  const auto plan_of = [](const std::string& text) {
    return plan_for(model_from(grid + text).circuit, gpu_target());
  };
  CHECK(steps_per_launch(
            plan_of("u <== u + 0.1 * laplacian(u)\nprobe total = field_reduce_sum(u)")) > 1);
  const Plan flipped = plan_of("x = flip(u)\nu <== laplacian(x)");
  CHECK(steps_per_launch(flipped) == 1);
  check_mentions(flipped.circuit.time_blocking, {"flip", "model.pin:3"});
}

TEST_CASE("a slice of an expression computes only the slice") {
  const Plan plan = plan_for(
      model_from(grid + std::string("probe line = (u * u + 1)[5, ::16]")).circuit, gpu_target());
  const auto& tasks = plan.circuit.phases[plan.circuit.fields.back().observe.value()].tasks;
  REQUIRE(tasks.size() == 1);
  CHECK(plan.circuit.kernels[tasks[0].subject].domain == Shape{128});
}

TEST_CASE("a GPU tile that transposes is tall enough to use what it reads of each row") {
  const std::vector<Kernel> kernels = kernels_of("u <== 0.5 * transpose(u)");
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0].tile.owned[0] >= 8);
}

}  // namespace pinion::testing
