// Compares circuits on several devices with the same circuits on one device.
#include <random>

#include "actors/supervisor/supervisor_link.hpp"
#include "allocation/partition/footprint.hpp"
#include "allocation/partition/shards.hpp"
#include "allocation/partition/slabs.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/host_code.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {
namespace {

/// Gives tasks and families of registers to random members, in layouts that no cost model would
/// pick.
void shuffle(actors::Compiled& compiled, unsigned seed) {
  std::mt19937 random(seed);
  actors::Distribution distribution = *compiled.distribution;
  const optimizer::KernelCircuit& circuit = distribution.whole->circuit;
  const std::size_t count = distribution.devices.size();
  allocation::Layout& layout = distribution.partitioning.layout;
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    for (std::size_t k = 0; k < layout.tasks[id].size(); ++k) {
      if (!layout.tasks[id][k].empty() && random() % 2 == 0)
        layout.tasks[id][k] = allocation::all_on(
            random() % count, allocation::region_of(circuit, circuit.phases[id].tasks[k]), count);
    }
  }
  const RegisterIds families = allocation::swap_groups_of(circuit);
  for (RegisterId id = 0; id < families.size(); ++id) {
    const std::size_t member = (families[id] + seed) % (2 * count);
    if (member < count)
      layout.owners[id] =
          allocation::all_on(member, Region::whole(circuit.registers[id].shape), count);
  }
  const allocation::Members members(count, {circuit.target});
  distribution.partitioning.shards =
      make_shards(*distribution.whole, members, layout, allocation::OutOfOrderLatches());
  compiled.distribution = std::make_shared<const actors::Distribution>(std::move(distribution));
}

}  // namespace

TEST_SUITE_BEGIN("device_groups");

TEST_CASE("slabs give the bits of one device, under every thread policy") {
  std::int64_t exchanges = 0;
  for (const unsigned seed : seeds(4)) {
    CAPTURE(seed);
    Circuit circuit = random_circuit(seed + 5000, seed % 3 == 0 ? Reach::global : Reach::local,
                                     24 + seed % 3 * 50);
    if (seed % 4 >= 2) circuit = with_random_storage(std::move(circuit), seed);
    Config one = device_config(seed % 5 < 3 ? Schedule::cpu : Schedule::gpu);
    one.steps_per_launch = 2;
    const Snapshot expected = run(circuit, one, 5);
    const Config several = placed(one, slabs_on_best_devices(2 + seed % 2));
    check_same_bits(run(circuit, thread_policies(several)[(seed + seed / 4) % 4], 5), expected);
    const actors::Compiled compiled = actors::compile(circuit, several);
    for (const optimizer::Phase& phase :
         compiled.distribution->partitioning.shards[1].circuit.phases)
      exchanges += std::ranges::count_if(phase.tasks, &optimizer::Task::is_exchange);
  }
  CHECK(exchanges > 0);
}

TEST_CASE("pencils give the bits of one device") {
  std::int64_t narrow_buffers = 0;
  for (const unsigned seed : seeds(2)) {
    CAPTURE(seed);
    Circuit circuit = random_circuit(seed + 6000, seed % 3 == 0 ? Reach::global : Reach::local,
                                     seed % 5 * 12, 20 + seed % 7 * 6);
    if (seed % 4 >= 2) circuit = with_random_storage(std::move(circuit), seed);
    Config one = device_config(seed / 2 % 2 == seed % 2 ? Schedule::cpu : Schedule::gpu);
    one.steps_per_launch = 2;
    Config several = placed(one, slabs_on_best_devices(4));
    several.partition = Partition::pencils;
    actors::Compiled compiled = actors::compile(circuit, several);
    actors::Distribution distribution = *compiled.distribution;
    const allocation::Members members(4, {distribution.whole->circuit.target});
    auto& [kind, layout, shards, seconds, fits] = distribution.partitioning;
    layout = lay_out_slabs(distribution.whole->circuit, members,
                           {{0.2, 0.3, 0.25, 0.25}, seed % 5 == 4 ? 4U : 2U});
    shards = make_shards(*distribution.whole, members, layout, allocation::InOrderLatches());
    for (const optimizer::Register& plane : shards[1].circuit.registers)
      narrow_buffers += plane.local[1] ? 1 : 0;
    compiled.distribution = std::make_shared<const actors::Distribution>(std::move(distribution));
    const Simulation simulation =
        actors::SupervisorLink::launch(Runtime(several), circuit, compiled);
    simulation.step(5);
    check_same_bits(snapshot_of(simulation), run(circuit, one, 5));
  }
  CHECK(narrow_buffers > 0);
}

TEST_CASE("any placement of kernels, slabs and CPU kernels gives the bits of one device") {
  for (const unsigned seed : seeds(1)) {
    CAPTURE(seed);
    const Circuit circuit = random_dataflow(seed, 40);
    Config config = placed(device_config(), slabs_on_best_devices(2 + seed % 3 / 2));
    config.out_of_order_execution = seed % 2 == 1;
    actors::Compiled compiled = actors::compile(circuit, config);
    shuffle(compiled, seed);
    const Simulation simulation =
        actors::SupervisorLink::launch(Runtime(config), circuit, compiled);
    simulation.step(4);
    check_same_bits(snapshot_of(simulation), run(circuit, device_config(), 4));
  }
}

TEST_CASE("writes, patches, windows, params and checkpoints work across slabs and pencils") {
  Circuit circuit;
  const State u = circuit.state("u", circuit.uniform({50, 4112}, 1));
  const Field rates = circuit.param("rates", Array({2}, {0.125, 0.5}));
  u.set_next(u + vector_element(rates, 0) * laplacian(u, Border::cyclic));
  circuit.probe("twice", vector_field({u, 2 * u}));
  circuit.probe("total", field_reduce_sum(u));

  const auto exercise = [&](const Config& config) {
    const Simulation simulation = Runtime(config).launch(circuit);
    simulation.write("u", simulation.submit({.steps = 1, .reads = {"u"}}).get().reads[0]);
    const Reply reply = simulation
                            .submit({.sets = {{"rates", Array({2}, {0.25, 0})}},
                                     .patches = {{"u", {10, 1407}, Array({30, 2}, Numbers(60, 7))}},
                                     .steps = 1,
                                     .windows = {{"twice", {3, 1}, {7, 4}, {7, 1300}},
                                                 {"u", {49, 1400}, {1, 21}, {1, 1}}},
                                     .checkpoint = true})
                            .get();
    simulation.step(1);
    simulation.restore(*reply.checkpoint);
    Snapshot all = snapshot_of(simulation);
    all.insert({{"window", reply.windows[0]}, {"row", reply.windows[1]}});
    return all;
  };
  // With rows this long, the GPU schedule copies halos while kernels run.
  Config config = device_config(Schedule::gpu);
  config.steps_per_launch = 1;
  const Snapshot expected = exercise(config);
  config = placed(config, slabs_on_best_devices(3));
  check_same_bits(exercise(config), expected);
  config.partition = Partition::pencils;
  check_same_bits(exercise(config), expected);
}

TEST_CASE("a write to a state that no step changes reaches the halos of all slabs") {
  Circuit circuit;
  const State fixed = circuit.state("fixed", circuit.full({24, 16}, 0));
  const State u = circuit.state("u", circuit.full({24, 16}, 1));
  u.set_next(shift(u * fixed, {1, 0}, Border::cyclic));
  Config config = placed(device_config(), slabs_on_best_devices(3));
  config.steps_per_launch = 1;
  const Simulation simulation = Runtime(config).launch(circuit);
  const Numbers twos(element_count({24, 16}), 2);
  simulation.write("fixed", Array({24, 16}, twos));
  simulation.step();
  CHECK(simulation.read("u").to_vector() == twos);
}

TEST_CASE("a member's failure names it, and a reset starts the group again") {
  Config config = placed(device_config(), slabs_on_best_devices(2));
  config.steps_per_launch = 1;
  config.dump_profiles_on_exit = true;
  const CapturedLog log(config);
  const Simulation simulation = Runtime(config).launch(benchmark_model("gray_scott", 64));
  simulation.step(6);
  const Profile profile = simulation.profile();
  CHECK(profile.steps == 6);
  CHECK(profile.kernels.at(0).count == 6);
  const Array expected = simulation.read("u");
  {
    const Injection fault(Fault::enqueue_fails);
    check_mentions(error_of([&] { simulation.step(); }),
                   {"(" + best_device().info.name + "): ", "enqueuing"});
  }
  simulation.reset();
  simulation.step(6);
  CHECK(simulation.read("u") == expected);
}

TEST_SUITE_END();

}  // namespace pinion::testing
