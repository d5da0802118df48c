#include "actors/gradient/plane_simulation.hpp"

#include "actors/supervisor/supervisor_link.hpp"

namespace pinion::actors {

using adjoint::name_of_slot;

namespace {

Compiled compile_quietly(const GradientSetup& setup, const Circuit& circuit,
                         bool takes_single_steps) {
  Config config = setup.config;
  config.check_user_operators = false;
  if (takes_single_steps) config.steps_per_launch = 1;
  // The warnings about a circuit have been given for the user's own.
  Config quiet = config;
  quiet.log_sink = [log = Log(config)](LogLevel level, std::string_view message) {
    if (level != LogLevel::warning) log.print(message);
  };
  Compiled compiled = compile(circuit, config, Log(quiet));
  compiled.log = RuntimeContext::of(setup.runtime).log();
  compiled.contexts = setup.contexts;
  return compiled;
}

}  // namespace

PlaneSimulation::PlaneSimulation(const GradientSetup& setup,
                                 const adjoint::Assignments& assignments, adjoint::Computed when,
                                 bool takes_single_steps)
    : setup_(setup),
      circuit_(make_plane_circuit(assignments.values, assignments.results, when, setup.circuit)),
      compiled_(compile_quietly(setup, circuit_.circuit, takes_single_steps)) {}

double PlaneSimulation::expected_seconds(std::int64_t steps) const {
  const optimizer::KernelCircuit& circuit = compiled_.plan->circuit;
  double seconds = 0;
  for (const PhaseId id : circuit.step_phases) {
    const optimizer::Phase& phase = circuit.phases[id];
    const std::int64_t passes = steps / phase.steps;
    seconds += static_cast<double>(passes) * phase.expected_seconds;
    steps %= phase.steps;
  }
  return seconds;
}

double PlaneSimulation::build_seconds() const {
  return simulation_ ? simulation_->status().build_seconds : compiled_.seconds;
}

void PlaneSimulation::begin(const Planes& planes) {
  unsent_ = {.reset = true};
  for (const auto& [slot, plane] : planes) {
    if (circuit_.inputs.contains(slot)) write(slot, plane);
  }
}

void PlaneSimulation::write(std::uint32_t slot, const Plane& plane) {
  const detail::CircuitData& data = *detail::Access::data(circuit_.circuit);
  const auto field = data.declaration_named.find(name_of_slot(slot));
  if (field == data.declaration_named.end()) return;
  if (data.declarations[field->second].info.role == FieldRole::param) {
    unsent_.sets[field->first] = plane->to_array(plane->precision());
  } else {
    unsent_.copies.insert_or_assign(field->first, StoredArray({plane->shape()}, {plane}));
  }
}

Future<Reply> PlaneSimulation::submit(Request request, const std::vector<std::uint32_t>& keeps) {
  if (!simulation_)
    simulation_ = SupervisorLink::launch(setup_.runtime, circuit_.circuit, compiled_);
  request.reset = std::exchange(unsent_.reset, false);
  request.sets = std::exchange(unsent_.sets, {});
  request.copies = std::exchange(unsent_.copies, {});
  std::ranges::transform(keeps, std::back_inserter(request.keeps), name_of_slot);
  return simulation_->submit(std::move(request));
}

void PlaneSimulation::stop() const {
  if (simulation_) simulation_->stop_async().wait();
}

Planes kept_planes(const Reply& reply, const std::vector<std::uint32_t>& keeps) {
  Planes planes;
  for (std::size_t k = 0; k < keeps.size(); ++k) planes[keeps[k]] = reply.kept[k].planes()[0];
  return planes;
}

PlaneFunction::PlaneFunction(const GradientSetup& setup, const adjoint::Assignments& assignments,
                             adjoint::Computed when)
    : when_(when) {
  const auto& [graph, roots] = assignments.values;
  ir::NodeIds wanted;
  for (std::size_t k = 0; k < roots.size(); ++k) {
    if (const auto* input = std::get_if<ir::Input>(&graph[roots[k]].payload)) {
      passed_[assignments.results[k]] = input->slot;
    } else {
      wanted.push_back(roots[k]);
      computed_.push_back(assignments.results[k]);
    }
  }
  if (wanted.empty()) return;
  adjoint::Assignments rest{.results = computed_};
  rest.values.roots = rewrite_into(rest.values.graph, graph, wanted);
  simulation_.emplace(setup, rest, when, true);
}

Planes PlaneFunction::operator()(const Planes& inputs, std::int64_t time, const Await& await) {
  Planes results;
  if (simulation_) {
    simulation_->begin(inputs);
    Future<Reply> reply = simulation_->submit(
        {.steps = when_ == adjoint::Computed::each_step ? 1 : 0, .time = time}, computed_);
    results = kept_planes(await(reply), computed_);
  }
  for (const auto& [result, input] : passed_) results[result] = inputs.at(input);
  return results;
}

}  // namespace pinion::actors
