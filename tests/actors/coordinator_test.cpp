// Tests the coordinator's decisions, with the test standing in for the device.
#include "actors/supervisor/coordinator.hpp"

#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

using actors::BatchDone;
using actors::Coordinator;

actors::Submission steps(std::int64_t count) {
  return {{.steps = count}, {}, [](const actors::Outcome&) {}};
}

Coordinator coordinator_with(Tune tune, const Scratch& cache) {
  Config config = device_config();
  config.tune = tune;
  config.cache_dir = cache.path();
  const actors::Compiled compiled = actors::compile(benchmark_model("gray_scott", 2048), config);
  return {compiled, std::make_shared<actors::Profiler>(compiled, nullptr)};
}

RunPhase last_run(const actors::OutgoingMessage& message) {
  return std::get<RunPhase>(std::get<actors::RunBatch>(message).batch.back());
}

}  // namespace

TEST_CASE("two batches stay in flight, and they grow to a few milliseconds") {
  const Scratch cache;
  Coordinator coordinator = coordinator_with(Tune::off, cache);
  coordinator.handle(steps(1'000'000));
  CHECK(last_run(coordinator.next_message().value()).count == 1);
  CHECK(last_run(coordinator.next_message().value()).count == 1);
  CHECK_FALSE(coordinator.next_message());
  coordinator.handle(BatchDone{.seconds = 1e-4});
  CHECK(last_run(coordinator.next_message().value()).count == 40);
  CHECK_FALSE(coordinator.next_message());
  // On a busy host, a batch can seem to take no time.
  coordinator.handle(BatchDone{.seconds = 1e-9});
  CHECK(last_run(coordinator.next_message().value()).count == 80);
}

TEST_CASE("automatic tuning starts only in a long run, and the fastest trial takes over") {
  const Scratch cache;
  Coordinator coordinator = coordinator_with(Tune::automatic, cache);
  const optimizer::KernelCircuit& circuit = coordinator.compiled().plan->circuit;
  const PhaseId fastest = circuit.trials.at(5);
  coordinator.handle(steps(1'000'000));

  double stepped = 0;
  std::size_t built = 0;
  PhaseId stepping = 0;
  for (int iteration = 0; iteration < 400; ++iteration) {
    const actors::OutgoingMessage message = coordinator.next_message().value();
    if (std::holds_alternative<actors::BuildAhead>(message)) {
      CHECK(stepped > 100);
      ++built;
      coordinator.handle(actors::PhaseBuilt{});
      continue;
    }
    const RunPhase run = last_run(message);
    const double seconds = run.phase == fastest ? 0.01 : 1;
    if (!run.is_timing_run) {
      stepped += seconds;
      stepping = run.phase;
    }
    coordinator.handle(BatchDone{.seconds = seconds});
  }
  CHECK(built == circuit.trials.size());
  CHECK(stepping == fastest);
}

}  // namespace pinion::testing
