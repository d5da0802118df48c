#include <fmt/format.h>

#include <pinion/runtime.hpp>

#include "actors/supervisor_link.hpp"
#include "allocation/describe.hpp"
#include "opencl/cache.hpp"

namespace pinion {

Runtime::Runtime(Config config)
    : config_(std::move(config)),
      commons_(std::make_shared<actors::Commons>(config_.scheduler_threads)) {
  if (config_.delete_program_cache) opencl::Cache(config_, opencl::Cache::programs).clear();
}

Simulation Runtime::launch(const Circuit& circuit) const {
  actors::CallbackScope::refuse_to_block();
  return actors::SupervisorLink::launch(*this, circuit, actors::compile(circuit, config_));
}

std::string Runtime::describe(const Circuit& circuit) const {
  const actors::Compiled compiled = actors::compile(circuit, config_);
  std::size_t longest_name = 0;
  for (const FieldInfo& field : compiled.fields())
    longest_name = std::max(longest_name, field.name.size());
  std::string text = fmt::format("device: {}\nprecision: {}\nfields:\n", compiled.device_name(),
                                 to_string(compiled.plan->circuit.target.precision));
  for (const FieldInfo& field : compiled.fields()) {
    text += fmt::format("  {:6} {:{}}  {}\n", to_string(field.role), field.name, longest_name,
                        to_string(field.type));
  }
  return text + allocation::describe(*compiled.plan) + '\n';
}

}  // namespace pinion
