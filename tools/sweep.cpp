// Times many ways of stepping a model, beside the cost model's estimates, to refit that model.
//   pinion-sweep MODEL TRIALS [NAME=VALUE | --SWITCH=VALUE]...
#include "actors/supervisor/supervisor_link.hpp"
#include "allocation/make_plan.hpp"
#include "apps/bench/arguments.hpp"

int main(int argc, char** argv) {
  using namespace pinion;
  return bench::run(argc, argv, [](const bench::Arguments& arguments) {
    Config config = arguments.config;
    config.tune = Tune::full;
    config.verbose = {Topic::profiler};
    const Circuit circuit = arguments.circuit();
    actors::Compiled compiled = actors::compile(circuit, config);
    compiled.plan = std::make_shared<const Plan>(
        allocation::make_plan(circuit, compiled.plan->circuit.target, config, arguments.count));
    compiled.is_tuned = false;
    actors::SupervisorLink::launch(Runtime(config), circuit, std::move(compiled)).step();
  });
}
