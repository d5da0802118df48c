#include "core/support/files.hpp"
#include "opencl/device/api.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/host_code.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {
namespace {

using opencl::DeviceConfig;

std::vector<DeviceInfo> machine() {
  return {{.number = 0, .name = "Tesla", .platform = "NVIDIA CUDA"},
          {.number = 1, .name = "Tesla", .platform = "NVIDIA CUDA"},
          {.number = 2, .name = "Tesla", .platform = "NVIDIA CUDA"},
          {.number = 3, .name = "   Xeon(R) CPU ", .platform = "Intel"}};
}

std::vector<unsigned> taken_by(const std::string& text) {
  std::vector<unsigned> numbers;
  for (const DeviceInfo& device : machine()) {
    if (DeviceConfig(text).settings_for(device, machine())) numbers.push_back(device.number);
  }
  return numbers;
}

std::string for_teslas(const std::string& entry) {
  return R"({"PLATFORMS": {"NVIDIA CUDA": {"DEVICES": {"Tesla": {)" + entry + "}}}}}";
}

Config with_fall_back() { return {.tune = Tune::off}; }

Circuit four_counters() { return model_from("state u = zeros([4])\nu <== u + 1").circuit; }

}  // namespace

TEST_CASE("COUNT and SELECT choose among the devices of one name") {
  using Numbers = std::vector<unsigned>;
  CHECK(taken_by(for_teslas("")) == Numbers{0, 1, 2});
  CHECK(taken_by(for_teslas(R"("COUNT": 2)")) == Numbers{0, 1});
  CHECK(taken_by(for_teslas(R"("COUNT": "0")")) == Numbers{});
  CHECK(taken_by(for_teslas(R"("SELECT": 1)")) == Numbers{1});
  CHECK(taken_by(for_teslas(R"("SELECT": 7)")) == Numbers{});
}

TEST_CASE("a device config is read as people write it") {
  const std::string text =
      "\xEF\xBB\xBF// for the cluster\r\n{\r\n"
      "\t\"INTERNAL_PRECISION\": \"float\", INTERNAL_PRECISION: double, /* the last wins */\r\n"
      R"(  "OPTIMIZATION_FLAGS": -DA -DB // bare
         , "VERBOSE": "false", "OURS": [1, {"a": b},], "ENABLE_OPTIMISATIONS": false,
         "PLATFORMS": {"Absent": {"DEVICES": {"Gone": {}}}, "Intel": {"DEVICES": {
           " Xeon(R) CPU": {"KERNELS": {
             "mult": {"LOCAL_SIZE": 64, "KERNEL_STORE_DATA": array, "OPTIMIZATION_FLAGS": "-I c:\n"},
             "step*": {"ENABLE_OPTIMIZATIONS": false}, "steps4*": {"WRITE_SOURCE": true}}}}}}})";
  CHECK(taken_by(text) == std::vector<unsigned>{3});
  const DeviceConfig config(text);
  const opencl::DeviceSettings settings = config.settings_for(machine()[3], machine()).value();
  CHECK(settings.precision == Precision::f64);
  CHECK(settings.of("other").flags == "-DA -DB");
  CHECK(settings.of("mult").flags == "-I c:\\n");
  CHECK(settings.of("mult").local_size == 64);
  CHECK(settings.of("mult").values.at("KERNEL_STORE_DATA") == "array");
  CHECK(settings.of("step_1").flags == "-cl-opt-disable");
  CHECK(settings.of("steps4_2").writes_source);
  REQUIRE(config.warnings().size() == 1);
  check_mentions(config.warnings()[0], {"line 5", "did you mean ENABLE_OPTIMIZATIONS"});
}

TEST_CASE("a bad device config is refused with its line and cause") {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"", "the file ends"},
           {"{}", "no PLATFORMS"},
           {"{\"PLATFORMS\": [\"NVIDIA\"]}", "PLATFORMS takes an object"},
           {"{\n\"A\": 1\n\"B\": 2}", "line 3: expected ','"},
           {"{\u201CPLATFORMS\u201D: {}}", "typographic quote"},
           {"{\"A\": \"b}", "never closed"},
           {"{/* }", "never closed"},
           {"{\"A\":" + std::string(100'000, '['), "nests"},
           {R"({"PLATFORMS": {}, "INTERNAL_PRECISION": "dobule"})", "did you mean 'double'"},
           {for_teslas(R"("COUNT": 1, "SELECT": 0)"), "not both"},
           {for_teslas(R"("COUNT": -1)"), "whole number"},
           {for_teslas(R"("KERNELS": {"k": {"WRITE_SOURCE": ture}})"), "did you mean 'true'"}}) {
    check_mentions(error_of([&, &text = text] { const DeviceConfig config(text); }), {cause});
  }
}

TEST_CASE("a written config selects the same devices, and keeps what was there") {
  const std::vector<DeviceInfo> all = machine();
  CHECK(taken_by(DeviceConfig().rewritten_for(all, all)) == std::vector<unsigned>{0, 1, 2, 3});
  const DeviceConfig config(for_teslas(R"("COUNT": 1, "KERNELS": {"k": {"KERNEL_BLOCK": 4}})"));
  const std::string text = config.rewritten_for({all[2], all[3]}, all);
  CHECK(taken_by(text) == std::vector<unsigned>{2, 3});
  check_mentions(text, {"\"KERNEL_BLOCK\": 4", "\"   Xeon(R) CPU \""});
}

TEST_CASE("the manager builds for all devices, or for one with that kernel's settings") {
  const Scratch scratch;
  const DeviceInfo best = best_device().info;
  write_file(
      scratch.path() / "devices.json",
      R"({"OPTIMIZATION_FLAGS": "-DVALUE=1", "PLATFORMS": {")" + best.platform +
          R"(": {"DEVICES": {")" + best.name +
          R"(": {"KERNELS": {"fill": {"OPTIMIZATION_FLAGS": "-DVALUE=2", "LOCAL_SIZE": 8}}}}}}})");
  const std::string source = "kernel void fill(global int* out) { *out = VALUE; }";
  const auto manager = [&] {
    return DeviceManager({.device_config = scratch.path() / "devices.json"});
  };
  const auto result_of = [](const DeviceKernel& built) {
    const cl::CommandQueue queue(built.queue, true);
    const cl::Buffer out(cl::Context(built.context, true), CL_MEM_READ_WRITE, sizeof(int));
    cl::Kernel kernel(built.kernel.get(), true);
    kernel.setArg(0, out);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, {1});
    int value = 0;
    queue.enqueueReadBuffer(out, CL_TRUE, 0, sizeof value, &value);
    return value;
  };

  const std::vector<DeviceKernel> everywhere = manager().build_kernel(source, "fill");
  REQUIRE(everywhere.size() == manager().devices().size());
  for (const DeviceKernel& built : everywhere) CHECK(result_of(built) == 1);
  const DeviceKernel own = manager().build_kernel(source, "fill", best);
  CHECK(result_of(own) == 2);
  CHECK(own.settings.local_size == 8);
  check_mentions(error_of([&] { manager().build_kernel(source, "fil"); }), {"did you mean 'fill'"});
  check_mentions(error_of([&] { manager().build_kernel("kernel void k() { oops; }", "k"); }),
                 {"oops"});
}

TEST_CASE("a platform that fails to answer is skipped, with a warning") {
  Config config;
  const CapturedLog log(config);
  const Injection injection(Fault::platform_fails);
  CHECK(DeviceManager(config).devices().empty());
  check_mentions(log.text(), {"warning: skipping the OpenCL platform", "CL_OUT_OF_HOST_MEMORY"});
}

TEST_CASE("a device that fails to start a circuit is followed by the next mode, with a warning") {
  for (const Fault fault : {Fault::build_fails, Fault::enqueue_fails, Fault::memory_is_exhausted}) {
    Config config = with_fall_back();
    const CapturedLog log(config);
    Circuit circuit;
    EventLog<std::int64_t> asked;
    Sensor source = ramp(false);
    source.read = [&, read = source.read](const View& frame, std::int64_t time) {
      asked.add(time);
      return read(frame, time);
    };
    source.interrupt = [&] { asked.add(-1); };
    const State total = circuit.state("total", 0.0);
    total.set_next(total + circuit.sensor("in", 0.0, source));

    const Injection injection(fault);
    const Simulation simulation = Runtime(config).launch(circuit);
    simulation.step(2);
    CHECK(simulation.read("total").scalar() == 201);
    CHECK(asked.entries() == std::vector<std::int64_t>{0, 1, 2});
    check_mentions(simulation.status().device, {"interpreter"});
    check_mentions(log.text(),
                   {"warning: falling back from " + best_device().info.name, "(threads)"});
  }
}

TEST_CASE("a device that was named is never swapped for another") {
  for (const bool by_number : {true, false}) {
    Config config = with_fall_back();
    if (by_number) config.devices = {best_device().info.number};
    if (!by_number) config.platform_filter = best_device().info.platform;
    const Injection injection(Fault::build_fails);
    check_mentions(error_of([&] { Runtime(config).launch(four_counters()); }),
                   {"the OpenCL compiler of"});
    config.execution_mode = {ExecutionMode::acc, ExecutionMode::threads};
    check_mentions(error_of([&] { Runtime(config).launch(four_counters()); }), {"no device suits"});
  }
}

TEST_CASE("extensions are checked before anything is built") {
  const Injection injection(Fault::extensions_are_missing);
  for (const auto& [name, value, extension] :
       {std::tuple("precision", "f64", "cl_khr_fp64"),
        {"enable-doubles", "true", "cl_khr_fp64"},
        {"enable-atomic32", "true", "int32_base_atomics"},
        {"enable-atomic64", "true", "int64_base_atomics"},
        {"enable-byte-writes", "true", "byte_addressable_store"}}) {
    Config config = device_config();
    config.set(name, value);
    const CapturedLog log(config);
    check_mentions(error_of([&] { Runtime(config).describe(four_counters()); }),
                   {"lacks", extension, name});
    config.execution_mode.push_back(ExecutionMode::seq);
    CHECK(run(four_counters(), config, 3).at("u")[0] == 3);
    check_mentions(log.text(), {"warning: falling back", extension});
  }
  Circuit circuit;
  const GpuKernel kernel{"#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n", "k"};
  circuit.probe("y", GpuOperator("k", {{}}, {kernel})(circuit.param("x", 1.0)));
  check_mentions(error_of([&] { Runtime(device_config()).describe(circuit); }),
                 {"lacks cl_khr_int64_base_atomics, which kernel.cl needs"});
}

TEST_CASE("an out-of-order queue gives the same bits") {
  for (const unsigned seed : seeds(3)) {
    CAPTURE(seed);
    const Circuit circuit = random_dataflow(seed, 192);
    Config config = device_config();
    config.optimize = seed % 2 == 0;
    config.buffer_sharing = false;
    const std::int64_t before = out_of_order_launches();
    const Snapshot expected = run(circuit, config, 12);
    CHECK(out_of_order_launches() == before);

    config.buffer_sharing = config.out_of_order_execution = true;
    check_same_bits(run(circuit, config, 12), expected);
    CHECK(out_of_order_launches() > before + 12);
  }
}

TEST_CASE("the driver is asked for the memory that was planned") {
  constexpr std::int64_t plane = std::int64_t{4} << 20;
  const Model chain = model_from(
      "state u = zeros([1024, 1024])\ndef chain(x):\n    for i in range(50):\n        x = x + 1\n  "
      "  return x\nu <== chain(u)");
  for (const bool is_out_of_order : {false, true}) {
    Config config = device_config();
    config.optimize = false;
    config.out_of_order_execution = is_out_of_order;
    const std::int64_t before = bytes_in_large_buffers();
    const Simulation simulation = Runtime(config).launch(chain.circuit);
    simulation.step(2);
    CHECK(simulation.status().device_bytes == (2 + 2) * plane);
    CHECK((bytes_in_large_buffers() - before) / plane == 2 + 2);
  }
}

}  // namespace pinion::testing
