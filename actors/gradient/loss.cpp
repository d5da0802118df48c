#include "actors/gradient/loss.hpp"

#include "actors/gradient/sensor_frames.hpp"
#include "core/fields/planes.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

/// Returns the cotangent that makes a loss's own gradient: 1 for each member.
StoredArray seed_for(const std::string& name, const Circuit& circuit) {
  const FieldType type = circuit.find(name).type();
  const auto& ensemble = detail::Access::data(circuit)->ensemble;
  if (type != FieldType{} && (!ensemble || type != FieldType{{ensemble->members}})) {
    reject("the loss must be one real number, but '{}' is a {}; reduce it, as with np.sum", name,
           to_string(type));
  }
  return {type, {detail::store_on_host({type.shape, std::vector<double>(type.points(), 1)})}};
}

/// A complex gradient is the conjugate of the cotangent, as in JAX.
Array as_gradient(const StoredArray& cotangent) {
  std::vector<Array> planes;
  for (const auto& plane : cotangent.planes())
    planes.push_back(plane->to_array(plane->precision()));
  Array values = join_planes(std::move(planes), cotangent.type());
  for (std::size_t k = 0; values.is_complex() && k < values.size(); ++k)
    values.set(k, std::conj(values.complex_at(k)));
  return values;
}

}  // namespace

Gradient gradient_of_loss(SupervisorLink& link, Hold& hold, std::int64_t steps,
                          const std::string& loss, const std::vector<std::string>& wrt,
                          GradientOptions options, const std::stop_token& also_stop) {
  std::stop_source stop;
  const auto pass_on = [&stop] { stop.request_stop(); };
  const std::stop_callback by_caller(std::exchange(options.stop, stop.get_token()), pass_on);
  const std::stop_callback by_simulation(also_stop, pass_on);
  const std::stop_callback let_others_go(options.stop, [&hold] { hold.release(); });
  const Circuit& circuit = link.circuit();
  const detail::CircuitData& data = *detail::Access::data(circuit);
  if (wrt.empty()) reject("a gradient needs the name of at least one param, state or sensor");

  Pullback::Run run{.steps = steps, .outputs = {{loss, seed_for(loss, circuit)}}};
  DerivativeQuery query{.outputs = {loss}, .wrt = wrt, .wants_values = true};
  for (const detail::ConnectedSensor& sensor : data.host.sensors)
    query.series.push_back(data.declarations[sensor.declaration].info.name);
  const std::int64_t time = hold.wait();
  std::unique_lock turn(link.gradients().turn, std::defer_lock);
  wait_until([&] { return turn.try_lock(); }, options.stop);
  const StatusReport report = link.report().get();
  if (report.status.is_running)
    reject("stop the simulation's background run before taking a gradient");
  Request present;
  for (const auto& [name, role, type] : link.fields()) {
    // Only the optimizer's labels and the actuators' delays are not declared by name.
    if (!data.declaration_named.contains(name) || role == FieldRole::probe) continue;
    if (role == FieldRole::param || std::ranges::count(query.series, name) > 0) {
      present.reads.push_back(name);
    } else if (time > 0 || report.written.contains(name)) {
      query.given.push_back(present.keeps.emplace_back(name));
    }
  }
  std::optional<Pullback>& pullback = link.gradients().latest;
  if (link.gradients().is_stale.exchange(false) || !pullback || pullback->query() != query)
    pullback.emplace(link.runtime(), circuit, query);
  pullback->plan(steps, options);
  check_room_for_frames(circuit, steps);

  const auto submission = [&](Respond respond) {
    return Submission{present, hold.key(), std::move(respond)};
  };
  const Reply values = link.ask({}, submission).get();
  run.first_time = values.time;
  for (std::size_t k = 0; k < present.reads.size(); ++k) {
    const std::string& name = present.reads[k];
    (std::ranges::count(query.series, name) > 0 ? run.series[name][0] : run.params[name]) =
        values.reads[k];
  }
  for (std::size_t k = 0; k < present.keeps.size(); ++k)
    run.given.emplace(present.keeps[k], values.kept[k]);
  throw_if_stopped(options.stop);
  read_sensor_frames(link, options.stop, run);
  hold.release();
  const Pullback::Result result = pullback->run(run, options);
  Gradient gradient{run.first_time + steps, as_gradient(result.values.at(loss)), {}, result.report};
  for (const auto& [name, cotangent] : result.wrt) gradient.wrt[name] = as_gradient(cotangent);
  return gradient;
}

}  // namespace pinion::actors
