// Devices and drivers that offer less than the usual ones, or have faults of their own.
#include "opencl/generator/generator.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

std::string source_for(const Circuit& circuit, const optimizer::Target& target) {
  const std::vector<optimizer::Kernel> kernels = step_kernels(plan_for(circuit, target));
  return opencl::generate({kernels.data()}, target);
}

}  // namespace

TEST_CASE("kernels that allow only small groups are built again with smaller tiles") {
  Model model = model_from(
      "sensor s = zeros([70, 150])\n"
      "state u = uniform([70, 150], 1)\n"
      "u <== u + 0.1 * laplacian(u, 'cyclic') + s - field_reduce_mean(u)\n"
      "probe line = field_reduce_sum(uniform([9001], 2) * u[0, 0])\n"
      "probe middle = field_reduce_median(u)\n"
      "probe layer = block_reduce_sum(project_frame(full([70, 150], 1, tensor=[4]) * u,\n"
      "                                             full([3, 3], 0.01, tensor=[16])), 4)\n");
  model.circuit.connect("s", {.read = [](const View& frame, std::int64_t time) {
                          for (std::size_t i = 0; i < frame.size(); ++i)
                            frame.set(i, static_cast<double>((i + time) % 7));
                          return Reading::data;
                        }});
  const Snapshot expected = run(model.circuit, interpreter_config(), 3);
  Config config = device_config(Schedule::gpu);
  config.verbose = {Topic::code_generator};
  const CapturedLog log(config);
  const Injection injection(Fault::groups_are_small);
  check_close(run(model.circuit, config, 3), expected, 2e-5);
  check_mentions(log.text(), {"only 16 work-items in a group, so it is built again"});
}

TEST_CASE("a device without subnormals gets a warning, and one without fma gets none in its code") {
  const Model model = model_from(
      "state u = uniform([16, 32], 1)\n"
      "u <== 0.3 * u + convolve(u, 0.01 * uniform([9, 11], 2))\n"
      "probe f = fft(u)\n");
  Config config = device_config(Schedule::cpu);
  config.print_source = true;
  const CapturedLog log(config);
  const Injection injection(Fault::arithmetic_is_basic);
  check_close(run(model.circuit, config, 2), run(model.circuit, interpreter_config(), 2), 2e-5);
  check_mentions(log.text(), {"may flush subnormal", "kernel void"});
  CHECK(log.text().find("fma(") == std::string::npos);
  check_mentions(source_for(model.circuit, cpu_target()), {"fma("});
}

TEST_CASE("a negation can be hidden from the driver's compiler") {
  const Model model = model_from("state u = uniform([64, 64], 1)\nu <== laplacian(-u)\n");
  optimizer::Target target = gpu_target();
  CHECK(source_for(model.circuit, target).find("INT_MIN") == std::string::npos);
  target.hides_negation = true;
  check_mentions(source_for(model.circuit, target), {"first >> 62) | INT_MIN"});
}

TEST_CASE("both schedules give the same bits for maths functions and stencils") {
  for (const std::string shape : {"[9, 37]", "[50, 3]", "[300]"}) {
    CAPTURE(shape);
    const Model model = model_from(
        "state u = uniform(" + shape +
        ", 1)\n"
        "u <== sigmoid(exp(u) * tanh(u) + 0.1 * laplacian(log(1 + u)) - erf(u) * atan2(u, 0.3))\n"
        "probe top = field_reduce_max(sinh(u) + cosh(u) * asin(u) - acos(u) / atan(u))\n");
    check_same_bits(run(model.circuit, device_config(Schedule::gpu), 1),
                    run(model.circuit, device_config(Schedule::cpu), 1));
  }
}

}  // namespace pinion::testing
