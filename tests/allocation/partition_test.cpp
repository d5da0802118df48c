// Tests how circuits are divided, among made-up devices.
#include "allocation/partition/partition.hpp"
#include "allocation/make_plan.hpp"

#include "actors/supervisor/request_check.hpp"
#include "allocation/memory.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

using optimizer::Task;

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

/// Returns one large GPU for each speed, each in a worker of its own.
actors::DeviceList gpus(const Numbers& speeds, std::int64_t memory_bytes = 80 * gibibyte) {
  actors::DeviceList device_list;
  for (const double speed : speeds) {
    const opencl::Device device{
        .info = {.kind = ExecutionMode::gpu, .name = "GPU", .memory_bytes = memory_bytes},
        .largest_buffer_bytes = memory_bytes};
    device_list.devices.push_back({"node" + std::to_string(device_list.devices.size()) + ":1",
                                   device,
                                   gpu_target(),
                                   {},
                                   speed,
                                   static_cast<actors::Node>(device_list.devices.size() + 1)});
  }
  return device_list;
}

actors::Distribution distribution_of(const Circuit& circuit, const actors::DeviceList& device_list,
                                     Partition partition, std::int64_t ensemble_size = 0) {
  const auto make_plan = [&](const optimizer::Target& target) {
    return allocation::make_plan(circuit, target, {.steps_per_launch = 4}, 0, true);
  };
  return choose_distribution(device_list, {partition, Precision::f32, make_plan,
                                           allocation::InOrderLatches(), ensemble_size});
}

const std::vector<Task>& step_of(const actors::Distribution& distribution, std::size_t member) {
  const optimizer::KernelCircuit& shard = distribution.partitioning.shards[member].circuit;
  return shard.phases[shard.step_phases[0]].tasks;
}

/// Returns a letter for each task: Launch, Upload, Call, Send or Receive.
std::string kinds_of(const std::vector<Task>& tasks) {
  std::string kinds;
  for (const Task& task : tasks) kinds += "LUCSR"[task.kind];
  return kinds;
}

Numbers rows_of_states(const actors::Distribution& distribution) {
  const RegisterId plane =
      distribution.whole->circuit.fields[actors::find_field("u", *distribution.whole)].planes[0];
  Numbers counts;
  for (const auto& [rows, columns] : distribution.partitioning.layout.owners[plane])
    counts.push_back(static_cast<double>(rows.count));
  return counts;
}

std::string text_of(const actors::Distribution& distribution) {
  return describe(distribution.partitioning, *distribution.whole, distribution.names());
}

}  // namespace

TEST_CASE("a slab swaps halos of T rows around the torus, and computes its interior meanwhile") {
  const actors::Distribution distribution =
      distribution_of(benchmark_model("gray_scott", 6144), gpus({1, 1, 1}), Partition::slabs);
  REQUIRE(distribution.whole->circuit.phases[distribution.whole->circuit.step_phases[0]].steps ==
          4);
  const std::vector<Task>& tasks = step_of(distribution, 0);
  REQUIRE(kinds_of(tasks) == "SSSSLRRRRLL");
  CHECK(tasks[4].shard_task->region.rows == optimizer::AxisRange{4, 2040});
  CHECK(tasks[5].shard_task->region.rows == optimizer::AxisRange{2048, 4});
  CHECK(tasks[5].shard_task->peer == 1);
  CHECK(tasks[6].shard_task->region.rows == optimizer::AxisRange{6140, 4});
  CHECK(tasks[6].shard_task->peer == 2);
  CHECK(tasks[9].shard_task->region.rows == optimizer::AxisRange{0, 4});
  for (const Plan& shard : distribution.partitioning.shards)
    CHECK(allocation::device_bytes(shard) <
          0.34 * static_cast<double>(allocation::device_bytes(*distribution.whole)));
  CHECK(distribution.partitioning.layout.gathered.empty());
}

TEST_CASE("only the rows that a stencil reaches are sent, and those of a fixed field only once") {
  const Model model = model_from(
      "state u = uniform([512, 512], seed=1)\n"
      "state wind = uniform([512, 512], seed=2)\n"
      "u <== shift(u, [2, 0], 'zero') * shift(wind, [-1, 0], 'clamp') - field_reduce_mean(u)\n");
  const actors::Distribution distribution =
      distribution_of(model.circuit, gpus({1, 1}), Partition::slabs);
  std::int64_t rows = 0;
  for (std::size_t member = 0; member < 2; ++member) {
    for (const Task& task : step_of(distribution, member)) {
      const bool is_grid = task.kind == Task::receive &&
                           distribution.whole->circuit.registers[task.writes[0]].shape.size() == 2;
      if (is_grid) rows += task.shard_task->region.rows.count;
    }
  }
  CHECK(rows == 2);
  CHECK(kinds_of(distribution.partitioning.shards[0]
                     .circuit.phases[optimizer::KernelCircuit::refresh]
                     .tasks)
            .ends_with('R'));
}

TEST_CASE("slabs follow the speeds, as far as memory lets them") {
  const Circuit circuit =
      model_from("state u = zeros([16384, 16384])\nu <== u + laplacian(u)\n").circuit;
  actors::DeviceList device_list = gpus({3, 1});
  CHECK(rows_of_states(distribution_of(circuit, device_list, Partition::slabs)) ==
        Numbers{12288, 4096});
  device_list.devices[0].device.info.memory_bytes = gibibyte;
  const Numbers capped = rows_of_states(distribution_of(circuit, device_list, Partition::slabs));
  CHECK(capped[0] < 8192);
  CHECK(capped[0] > 8000);
  check_mentions(error_of([&] {
                   distribution_of(circuit, gpus({1, 1}, gibibyte), Partition::slabs);
                 }),
                 {"too big for its devices", "node0:1", "more devices"});
}

TEST_CASE("what cannot be split is gathered and named, and a picked point is not") {
  const Model model = model_from(
      "state u = uniform([1024, 1024], seed=1)\n"
      "u <== u + laplacian(u)\n"
      "probe point = u[1000, 7]\n"
      "probe middle = field_reduce_median(u)\n");
  const std::string text = text_of(distribution_of(model.circuit, gpus({1, 2}), Partition::slabs));
  check_mentions(text, {"(model.pin:4) in probe_middle cannot be split, and is gathered on device "
                        "0 (GPU) of node1:1"});
  CHECK(text.find("probe_point") == std::string::npos);
}

TEST_CASE("ranks get slabs, and pencils where slabs would be too thin") {
  const auto on_ranks = [](const std::string& shape, std::size_t ranks) {
    actors::DeviceList device_list = gpus(Numbers(ranks, 1));
    device_list.uses_all = true;
    return distribution_of(model_from("state u = uniform(" + shape +
                                      ", seed=1)\n"
                                      "u <== u + 0.1 * laplacian(u, border='cyclic')\n"
                                      "probe total = field_reduce_sum(u)\n")
                               .circuit,
                           device_list, Partition::automatic);
  };
  CHECK(on_ranks("[4096, 4096]", 16).partitioning.kind == Partition::slabs);
  check_mentions(text_of(on_ranks("[2, 65536]", 4)),
                 {"pencils", "rows 0 to 1 and columns 16384 to 32767"});
  const actors::Distribution cube = on_ranks("[128, 128, 512]", 16);
  check_mentions(text_of(cube), {"pencils", "rows 32 to 63 and columns 32 to 63"});
  for (const Plan& shard : cube.partitioning.shards)
    CHECK(allocation::device_bytes(shard) <
          0.11 * static_cast<double>(allocation::device_bytes(*cube.whole)));
  CHECK(cube.partitioning.layout.gathered.empty());
}

TEST_CASE("the members of an ensemble exchange nothing, even for sums, noise and transforms") {
  const Model model = model_from(
      "from pinion import tridiagonal\n"
      "param rate = 0.1\n"
      "state v = zeros([64, 64])\n"
      "smooth = np.real(np.fft.ifft2(np.fft.fft2(v + noise([64, 64], 1)) * rate))\n"
      "v <== tridiagonal(-rate, 1 + 2 * rate, -rate, warp(smooth, vector_field([v, -v])), 0)\n"
      "state u = uniform([256, 256], seed=1)\n"
      "state level = 1.0\n"
      "walls = uniform([256, 256], seed=2) > 0.1\n"
      "u <== walls * (u + rate * level * laplacian(u)) - field_reduce_mean(u)\n"
      "level <== 0.5 * level + field_reduce_max(u)\n");
  const Circuit circuit = make_ensemble(model.circuit, {.sweeps = {{"rate", Numbers(10, 0.1)}}});
  const actors::Distribution distribution =
      distribution_of(circuit, gpus({1, 1, 1, 1}), Partition::slabs, 10);
  for (std::size_t member = 0; member < 4; ++member) {
    const std::string kinds = kinds_of(step_of(distribution, member));
    CHECK(kinds.find_first_not_of("LC") == std::string::npos);
    CHECK(kinds == kinds_of(step_of(distribution, 0)));
  }
}

TEST_CASE("ranks keep an ensemble's members whole, unless there are too few of them") {
  const Model model = model_from(
      "param rate = 0.1\n"
      "state u = uniform([2048, 2048], seed=1)\n"
      "u <== u + rate * laplacian(u)\n");
  actors::DeviceList ranks = gpus({1, 1, 1, 1});
  ranks.uses_all = true;
  for (const auto& [size, kind] : {std::pair{5, Partition::slabs}, {2, Partition::pencils}}) {
    const Circuit circuit =
        make_ensemble(model.circuit, {.sweeps = {{"rate", Numbers(size, 0.1)}}});
    CHECK(distribution_of(circuit, ranks, Partition::automatic, size).partitioning.kind == kind);
  }
}

TEST_CASE("independent branches go to different devices, and exchange nothing") {
  const Model model = model_from(
      "state u = uniform([4096, 4096], seed=1)\n"
      "state v = uniform([4096, 4096], seed=2)\n"
      "u <== u + 0.1 * laplacian(u)\n"
      "v <== v + 0.2 * laplacian(v)\n");
  for (const Partition partition : {Partition::kernels, Partition::automatic}) {
    const actors::Distribution distribution =
        distribution_of(model.circuit, gpus({1, 1}), partition);
    CHECK(distribution.partitioning.kind == Partition::kernels);
    REQUIRE(distribution.devices.size() == 2);
    CHECK(kinds_of(step_of(distribution, 0)) == "L");
    CHECK(kinds_of(step_of(distribution, 1)) == "L");
  }
  CHECK(distribution_of(model.circuit, gpus({1, 1, 1}), Partition::kernels).devices.size() == 2);
}

TEST_CASE("auto keeps to one device unless more are faster, or it is too small" *
          doctest::test_suite("long")) {
  const auto devices_for = [](int n, const actors::DeviceList& device_list,
                              Partition partition = Partition::automatic) {
    return distribution_of(benchmark_model("gray_scott", n), device_list, partition).devices.size();
  };
  CHECK(devices_for(512, gpus({1, 1, 1})) == 1);
  CHECK(devices_for(512, gpus({1, 1, 1}), Partition::kernels) == 1);
  CHECK(devices_for(512, gpus({1, 1, 1}, 2 << 20)) == 3);
  CHECK(devices_for(49152, gpus({1, 1, 1})) == 3);
  CHECK(devices_for(49152, gpus({1, 0.01})) == 1);
}

}  // namespace pinion::testing
