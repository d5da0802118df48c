// Times many ways of stepping a model, beside the cost model's estimates, to refit that model.
//   pinion-sweep MODEL TRIALS [NAME=VALUE | --SWITCH=VALUE]...
#include <cstdio>
#include <pinion/pinion.hpp>

#include "actors/supervisor_link.hpp"
#include "apps/bench/arguments.hpp"

int main(int argc, char** argv) try {
  using namespace pinion;
  const bench::Arguments arguments({argv + 1, argv + argc});
  Config config = arguments.config;
  config.tune = Tune::full;
  config.verbose = {Topic::profiler};

  const Model model = load_model(arguments.model, arguments.overrides);
  actors::Compiled compiled = actors::compile(model.circuit, config);
  compiled.plan = std::make_shared<const Plan>(
      actors::make_plan(model.circuit, compiled.plan->circuit.target, config, arguments.count));
  compiled.is_tuned = false;
  const actors::SupervisorLink link(actors::make_actor_system(config), std::move(compiled));
  for (const Request& request : {Request{.reset = true}, Request{.steps = 1}}) {
    std::promise<actors::Outcome> answer;
    link.send(actors::Submission{
        request, {}, [&](const actors::Outcome& outcome) { answer.set_value(outcome); }});
    const actors::Outcome outcome = answer.get_future().get();
    if (const auto* failure = std::get_if<std::exception_ptr>(&outcome))
      std::rethrow_exception(*failure);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "pinion-sweep: %s\n", error.what());
  return 1;
}
