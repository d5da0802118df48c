// Seeded random circuits, on the device. The suite also runs under Oclgrind.
#include <algorithm>
#include <thread>

#include "opencl/generator/generator.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {
namespace {

using optimizer::KernelCircuit;

/// Runs a plan straight through an executor: its start, then `stepping`, which takes `steps` steps,
/// and then reads of all fields.
Snapshot execute(const Plan& plan, const Batch& stepping, std::int64_t steps,
                 std::int64_t regions = 1) {
  const Config config = device_config();
  const KernelCircuit& circuit = plan.circuit;
  Batch batch{WritePlane{circuit.fields[0].planes[0], Array::from_floats({}, {0.625})},
              RunPhase{KernelCircuit::initialise}, RunPhase{KernelCircuit::refresh},
              RunPhase{KernelCircuit::prime}};
  batch.insert(batch.end(), stepping.begin(), stepping.end());
  for (std::uint32_t field = 0; field < circuit.fields.size(); ++field)
    batch.emplace_back(ReadField{field, steps});

  const auto executor = opencl::make_executor(std::make_shared<const Plan>(plan), best_device(),
                                              config, Log(config), regions);
  executor->prepare(phases_of(batch, plan));
  executor->submit(batch);
  std::optional<BatchResult> result;
  while (!(result = executor->take_finished())) std::this_thread::yield();
  Snapshot planes;
  for (const Array& plane : result->planes) planes[std::to_string(planes.size())] = plane;
  return planes;
}

/// Steps with `leader` for as many steps as it can take.
Snapshot execute(const Plan& plan, PhaseId leader, std::int64_t steps, std::int64_t regions = 1) {
  const std::int64_t blocks = steps / plan.circuit.phases[leader].steps;
  const std::int64_t blocked = blocks * plan.circuit.phases[leader].steps;
  return execute(plan,
                 {RunPhase{leader, 0, blocks},
                  RunPhase{plan.circuit.step_phases.back(), blocked, steps - blocked}},
                 steps, regions);
}

Plan plan_with_trials(const Circuit& circuit, Schedule schedule, unsigned max_steps) {
  const optimizer::Target target = best_device().target(schedule, Precision::f32);
  return plan_for(circuit, target, {.steps_per_launch = max_steps, .resident_kernels = false}, 200);
}

/// Compares one trial of each length with the plain step, and returns how many were time blocks.
int check_trials(const Plan& plan, unsigned seed) {
  const KernelCircuit& circuit = plan.circuit;
  const Snapshot plain = execute(plan, circuit.step_phases.back(), 7);
  int blocked = 0;
  for (const std::int64_t steps : {1, 2, 3}) {
    std::vector<PhaseId> trials = circuit.trials;
    std::erase_if(trials, [&](PhaseId id) { return circuit.phases[id].steps != steps; });
    if (trials.empty()) continue;
    const PhaseId trial = trials[std::size_t{seed} * 7919 % trials.size()];
    INFO(steps, " steps in ",
         to_string(circuit.kernels[circuit.phases[trial].tasks.back().subject].tile));
    check_same_bits(execute(plan, trial, 7, 1 + seed % 2), plain);
    blocked += static_cast<int>(steps > 1);
  }
  return blocked;
}

/// Returns the device with this schedule, or with the CPU's if this one cannot be resident there.
optimizer::Target resident_target(Schedule schedule) {
  const optimizer::Target target = best_device().target(schedule, Precision::f32);
  return target.max_resident_groups > 0 ? target
                                        : best_device().target(Schedule::cpu, Precision::f32);
}

/// Compares samples from within launches with probes, and returns whether there were any.
bool check_recording(const Circuit& circuit, Schedule schedule, bool is_resident) {
  optimizer::Target target =
      is_resident ? resident_target(schedule) : best_device().target(schedule, Precision::f32);
  target.launch_seconds = 1e-3;
  const Plan plan =
      plan_for(circuit, target, {.steps_per_launch = 3, .resident_kernels = is_resident});
  for (const optimizer::RecordingPhases& recording : plan.circuit.recordings) {
    if (recording.fields != plan.circuit.recordings.back().fields) continue;
    const std::int64_t steps = 2 * plan.circuit.phases[recording.step_phases[0]].steps;
    Batch probed;
    for (std::int64_t time = 0; time < steps; ++time) {
      probed.emplace_back(RunPhase{plan.circuit.step_phases.back(), time});
      for (const std::uint32_t field : recording.fields)
        probed.emplace_back(ReadField{field, time + 1});
    }
    check_same_bits(
        execute(plan, {RunPhase{recording.refresh}, RunPhase{recording.step_phases[0], 0, 2}},
                steps),
        execute(plan, probed, steps));
  }
  return !plan.circuit.recordings.empty();
}

/// Returns a random circuit, which has narrow formats for half of the seeds.
Circuit often_narrow(unsigned seed, Reach reach, std::int64_t more_rows = 0) {
  Circuit circuit = random_circuit(seed, reach, more_rows);
  if ((seed / 2 + seed / 4) % 2 == 0) return circuit;
  return with_random_storage(std::move(circuit), seed);
}

Schedule schedule_for(unsigned seed) { return seed % 8 < 4 ? Schedule::cpu : Schedule::gpu; }

}  // namespace

TEST_SUITE("kernels") {
  TEST_CASE("optimized kernels agree with the interpreter") {
    for (const unsigned seed : seeds(8)) {
      const Circuit circuit = random_circuit(seed, seed % 3 == 0 ? Reach::local : Reach::global);
      const Snapshot expected = run(circuit, interpreter_config(), 3);
      for (const Schedule schedule : {Schedule::cpu, Schedule::gpu}) {
        INFO("seed ", seed, schedule == Schedule::cpu ? ", CPU schedule" : ", GPU schedule");
        Config config = device_config(schedule);
        config.steps_per_launch = 2;
        check_close(run(circuit, config, 3), expected, 2e-5);
      }
    }
  }

  TEST_CASE("kernels with narrow formats agree with the interpreter") {
    for (const unsigned seed : seeds(4)) {
      CAPTURE(seed);
      // In f64, hardly any value is so near a tie that the last bit decides how it is rounded.
      Circuit circuit = with_random_storage(
          random_circuit(seed + 7000, seed % 3 == 0 ? Reach::local : Reach::global), seed);

      circuit.set_precision(Precision::f64);
      Config config = device_config(schedule_for(2 * seed + 1));
      config.steps_per_launch = 2;
      check_close(run(circuit, config, 3), run(circuit, interpreter_config(), 3), 1e-12);
    }
  }

  TEST_CASE("f64 kernels agree with the interpreter to double precision") {
    for (const unsigned seed : seeds(2)) {
      CAPTURE(seed);
      Circuit circuit = random_circuit(seed + 1000, Reach::global);
      circuit.set_precision(Precision::f64);
      Config config = device_config(seed % 2 == 0 ? Schedule::cpu : Schedule::gpu);
      config.steps_per_launch = 2;
      check_close(run(circuit, config, 3), run(circuit, interpreter_config(), 3), 1e-12);
    }
  }

  TEST_CASE("every number of unrolled steps, and every tile, gives the plain run's bits") {
    for (const unsigned seed : seeds(8)) {
      CAPTURE(seed);
      check_trials(plan_with_trials(often_narrow(seed + 2000, Reach::local), schedule_for(seed), 3),
                   seed);
    }
    // A random circuit can be too small to be blocked, but this one is not.
    const Model model = model_from(
        "param gain = 1\n"
        "state u = uniform([11, 20], seed=1)\n"
        "g = pad(u, 1, 'reflect')\n"
        "shot = scatter(field([1]) * time(), field([[4.5, 7.25]], 1), [11, 20])\n"
        "u <== gain * (g[2:, 1:-1] + g[1:-1, :-2] - u) + shot\n");
    for (const Schedule schedule : {Schedule::cpu, Schedule::gpu})
      CHECK(check_trials(plan_with_trials(model.circuit, schedule, 3), 1) > 0);
  }

  TEST_CASE("a cyclic state wraps at its own end, beside a state that is a cell longer") {
    const Model model = model_from(
        "param gain = 1\n"
        "state u = uniform([11, 36], seed=1)\n"
        "state corners = zeros([12, 37])\n"
        "g = pad(u, 1, 'clamp')\n"
        "c = corners + g[1:, 1:] - g[:-1, :-1]\n"
        "corners <== c\n"
        "u <== gain * (c[1:, 1:] - c[:-1, :-1] + laplacian(u, 'cyclic'))\n");
    CHECK(check_trials(plan_with_trials(model.circuit, Schedule::cpu, 2), 1) > 0);
    check_close(run(model.circuit, device_config(Schedule::cpu), 2),
                run(model.circuit, interpreter_config(), 2), 1e-5);
  }

  TEST_CASE("two half regions, and a plan that was serialised, give the plain run's bits") {
    for (const unsigned seed : seeds(6)) {
      CAPTURE(seed);
      const Plan plan =
          plan_with_trials(often_narrow(seed + 3000, Reach::global), schedule_for(seed), 1);
      const Plan copy = allocation::deserialise(serialise(plan));
      CHECK(serialise(copy) == serialise(plan));
      const PhaseId step = plan.circuit.step_phases.back();
      const Snapshot plain = execute(plan, step, 3);
      check_same_bits(execute(copy, step, 3), plain);
      check_same_bits(execute(plan, step, 3, 2), plain);
    }
  }

  TEST_CASE("resident kernels, in one work-group or several, give the bits of separate launches") {
    std::int64_t most_groups = 0;
    for (const unsigned seed : seeds(4)) {
      CAPTURE(seed);
      const Circuit circuit = often_narrow(seed + 5000, Reach::global, 20);
      optimizer::Target target = resident_target(seed % 2 == 0 ? Schedule::cpu : Schedule::gpu);
      // A device may run fewer groups at once than this, and the kernel must cope.
      if (seed % 2 == 1)
        target.max_resident_groups = std::max<std::int64_t>(target.max_resident_groups, 3);
      target.launch_seconds = 1e-3;
      const Plan resident = plan_for(circuit, target);
      const Plan launched = plan_for(circuit, target, {.resident_kernels = false});
      const PhaseId step = resident.circuit.step_phases.back();
      REQUIRE(!resident.circuit.phases[step].resident_kernels.empty());
      most_groups = std::max(most_groups, resident.circuit.phases[step].resident_kernels[0].groups);
      check_same_bits(execute(resident, step, 5),
                      execute(launched, launched.circuit.step_phases.back(), 5));
    }
    CHECK(most_groups > 1);
  }

  TEST_CASE("samples that are taken within a launch have the bits of probes") {
    for (const unsigned seed : seeds(6)) {
      CAPTURE(seed);
      const bool is_resident = seed % 3 == 0;
      check_recording(often_narrow(seed + 6000, is_resident ? Reach::global : Reach::local, 20),
                      schedule_for(2 * seed), is_resident);
    }
    // A random circuit may have nothing that a launch can record, but this one has.
    const Model model = model_from(
        "param gain = 1\n"
        "state u = uniform([24, 20], seed=1)\n"
        "u <== gain * (u + laplacian(u))\n"
        "probe line = u[5, ::3]\n"
        "probe mean = field_reduce_mean(u)\n");
    CHECK(check_recording(model.circuit, Schedule::gpu, false));
  }

  TEST_CASE("the interior code of a wide stencil gives the bits of the general code") {
    const Model model = model_from(
        "param gain = 1\n"
        "state u = uniform([22, 19, 9], seed=1)\n"
        "a = shift(u, [3, 0, 0]) + shift(u, [-2, 1, 0], border='reflect') + shift(u, [1, 0, 2])\n"
        "b = shift(u, [0, 2, 0], border='cyclic') + shift(u, [0, -3, -3]) + shift(u, [-1, -1, 0])\n"
        "c = shift(u, [2, 0, 1], border='clamp') + shift(u, [0, 1, 0]) + shift(u, [-1, 0, -1])\n"
        "u <== gain * (a - b + c)\n");
    optimizer::Target target = best_device().target(Schedule::gpu, Precision::f32);
    const Config options{.steps_per_launch = 1, .resident_kernels = false};
    const Plan general = plan_for(model.circuit, target, options);
    const Snapshot expected = execute(general, general.circuit.step_phases.back(), 2);
    target.min_interior_cells = 0;
    const Plan plan = plan_for(model.circuit, target, options, 200);
    std::vector<PhaseId> trials = plan.circuit.trials;
    // Only a tile that is shorter than the interior can lie inside it.
    std::erase_if(trials, [&](PhaseId id) {
      const optimizer::Kernel& kernel =
          plan.circuit.kernels[plan.circuit.phases[id].tasks[0].subject];
      return kernel.tile.owned[0] > 8 || kernel.tile.owned[1] > 8 ||
             opencl::generate({&kernel}, target) ==
                 opencl::generate({&kernel}, general.circuit.target);
    });
    REQUIRE(!trials.empty());
    for (const unsigned seed : seeds(2))
      check_same_bits(execute(plan, trials[seed % trials.size()], 2, 1 + seed % 2), expected);
  }

  TEST_CASE("reductions that span several tiles give the same bits in two regions") {
    const Model model = model_from(
        "param gain = 1\n"
        "state u = uniform([150, 70], seed=1)\n"
        "u <== gain * (u - field_reduce_mean(u * laplacian(u, border='reflect')))\n"
        "probe wide = field_reduce_sum(u[:, :3] * full([150, 3], 0.5, tensor=[33]))\n");
    for (const Schedule schedule : {Schedule::cpu, Schedule::gpu}) {
      const Plan plan = plan_with_trials(model.circuit, schedule, 1);
      const PhaseId step = plan.circuit.step_phases.back();
      check_same_bits(execute(plan, step, 2, 2), execute(plan, step, 2));
      check_close(run(model.circuit, device_config(schedule), 2),
                  run(model.circuit, interpreter_config(), 2), 1e-5);
    }
  }
}

TEST_CASE("the unfused circuit agrees with the interpreter") {
  for (const unsigned seed : seeds(2)) {
    CAPTURE(seed);
    const Circuit circuit = random_circuit(seed + 4000, Reach::global);
    Config config = device_config();
    config.optimize = false;
    check_close(run(circuit, config, 3), run(circuit, interpreter_config(), 3), 2e-5);
  }
}

}  // namespace pinion::testing
