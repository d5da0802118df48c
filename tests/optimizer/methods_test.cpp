// Which way the optimizer takes to convolve and reshape, and what the switches change.
#include <algorithm>
#include <numeric>

#include "allocation/memory.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

Plan plan_of(const std::string& text, const Config& config = {},
             const optimizer::Target& target = gpu_target()) {
  return plan_for(model_from(text).circuit, target, config);
}

std::vector<std::string> calls_in(const Plan& plan, PhaseId phase) {
  std::vector<std::string> names;
  for (const optimizer::Task& task : plan.circuit.phases[phase].tasks) {
    if (task.kind == optimizer::Task::call) names.push_back(plan.circuit.name_of(task));
  }
  return names;
}

std::vector<std::string> calls_in_a_step(const Plan& plan) {
  return calls_in(plan, plan.circuit.step_phases.back());
}

std::size_t nodes_in_a_step(const Plan& plan) {
  std::size_t count = 0;
  for (const optimizer::Kernel& kernel : step_kernels(plan)) count += kernel.graph.size();
  return count;
}

/// For each element of a field in today's order, its place in the order of Cog before 4.3.
Shape legacy_places(const FieldType& type) {
  const std::int64_t layers = type.shape.size() == 3 ? type.shape[0] : 1;
  Shape places;
  for (const Shape& at : positions_in({type.components(), layers, type.points() / layers}))
    places.push_back((at[2] * layers + at[1]) * type.components() + at[0]);
  return places;
}

}  // namespace

TEST_CASE("a wide filter goes by FFT where the grid is large enough for the device") {
  const auto filtered = [](int n, int taps) {
    return "state u = uniform([" + std::to_string(n) + "] * 2, 1)\nu <== convolve(u, uniform([" +
           std::to_string(taps) + "] * 2, 2), 'cyclic')";
  };
  const std::vector<std::string> by_fft{"convolution by FFT"};
  CHECK(calls_in_a_step(plan_of(filtered(1024, 27))) == by_fft);
  CHECK(calls_in_a_step(plan_of(filtered(1024, 9))).empty());
  CHECK(calls_in_a_step(plan_of(filtered(128, 27))).empty());
  CHECK(calls_in_a_step(plan_of(filtered(128, 27), {}, cpu_target())) == by_fft);
  CHECK(calls_in_a_step(plan_of(filtered(8192, 27))) == std::vector<std::string>{"fft", "fft"});
}

TEST_CASE("the spectrum of a filter is computed only when the filter changes") {
  const auto plan_with = [](const std::string& gain) {
    return plan_of("param p = 1\nstate u = uniform([1024, 1024], 1)\nu <== convolve(u, " + gain +
                   " * uniform([27, 27], 2))");
  };
  const std::vector<std::string> spectrum{"spectrum"};
  CHECK(calls_in(plan_with("2"), optimizer::KernelCircuit::initialise) == spectrum);
  CHECK(calls_in(plan_with("p"), optimizer::KernelCircuit::refresh) == spectrum);
  CHECK(calls_in_a_step(plan_with("p")).size() == 1);
  CHECK(calls_in_a_step(plan_with("time()")).size() == 2);
}

TEST_CASE("a constant filter that is a product of lines takes one pass for each") {
  const std::string head =
      "state u = uniform([512, 512], 1)\nr2 = sq(coordinates([9, 9], 0) - 4) + sq(coordinates([9, "
      "9], 1) - 4)\n";
  const std::size_t separable =
      nodes_in_a_step(plan_of(head + "u <== convolve(u, exp(-r2 / 8), 'cyclic')"));
  const std::size_t whole =
      nodes_in_a_step(plan_of(head + "u <== convolve(u, 1 / (1 + r2), 'cyclic')"));
  CHECK(3 * separable < whole);
}

TEST_CASE("a reshape takes no kernel and no memory") {
  constexpr std::int64_t plane_bytes = std::int64_t{4} * 96 * 64;
  for (const std::string next : {"reshape(exp(reshape(u, [48, 128])) + 1, [96, 64])",
                                 "u + field_reduce_sum(reshape(u, [6, 32, 32])[2, 3, 4])",
                                 "reshape(reshape(u, [3], [2048]) * 2, [96, 64])"}) {
    CAPTURE(next);
    const Plan plan =
        plan_of("state u = uniform([96, 64], 1)\nu <== " + next, {.steps_per_launch = 1});
    CHECK(step_kernels(plan).size() == 1);
    CHECK(allocation::device_bytes(plan) == 2 * plane_bytes);
  }
}

TEST_CASE("the legacy check warns of exactly the reshapes whose answer has changed") {
  const std::vector<FieldType> types{
      {{12}},           {{3, 4}},         {{}, {12}},      {{1, 3, 4}},   {{12, 1, 1}},
      {{3, 2, 2}},      {{3, 1, 4}},      {{4}, {3}},      {{2, 2}, {3}}, {{3}, {2, 2}},
      {{4, 1, 1}, {3}}, {{2, 1, 2}, {3}}, {{2, 3, 1}, {2}}};
  const Runtime runtime({.execution_mode = {ExecutionMode::seq}, .check_legacy_reshape = true});
  for (const FieldType& from : types) {
    for (const FieldType& to : types) {
      Circuit circuit;
      circuit.probe("y", reshape(circuit.zeros(from.shape, from.tensor), to.shape, to.tensor));
      const bool warns = !standard_error_of([&] { runtime.describe(circuit); }).empty();
      CHECK_MESSAGE(warns == (legacy_places(from) != legacy_places(to)), to_string(from), " to ",
                    to_string(to));
      CHECK(standard_error_of([&] { Runtime(interpreter_config()).describe(circuit); }).empty());
    }
  }
}

TEST_CASE("without local-memory merging, stencils and reductions have kernels of their own") {
  const Model model = model_from(
      "state u = uniform([200, 200], 1)\nu <== u + 0.01 * laplacian(laplacian(u))\nprobe e = "
      "field_reduce_sum(u * u)");
  Config apart = device_config();
  apart.local_memory_merging = false;
  const Plan merged_plan = plan_for(model.circuit, gpu_target());
  const Plan apart_plan = plan_for(model.circuit, gpu_target(), apart);
  CHECK(step_kernels(merged_plan).size() == 1);
  CHECK(step_kernels(apart_plan).size() == 2);
  CHECK(apart_plan.circuit.phases.back().tasks.size() ==
        merged_plan.circuit.phases.back().tasks.size() + 1);
  check_mentions(apart_plan.circuit.time_blocking, {"local-memory-merging"});
  check_same_bits(run(model.circuit, apart, 3), run(model.circuit, device_config(), 3));
}

TEST_CASE("a table that is looked up in the feedback loop does not end time blocking") {
  const Model model = model_from(
      "state u = uniform([300, 300], 1)\nu <== u + 0.1 * laplacian(u) + interp(u, [0, 0.5, 1], [0, "
      "0.01, 0])");
  CHECK(plan_for(model.circuit, gpu_target()).circuit.step_phases.size() > 1);
  Config single = device_config(Schedule::gpu);
  single.steps_per_launch = 1;
  Config blocked = single;
  blocked.steps_per_launch = 2;
  check_same_bits(run(model.circuit, blocked, 4), run(model.circuit, single, 4));
}

}  // namespace pinion::testing
