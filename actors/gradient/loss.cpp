#include "actors/gradient/loss.hpp"

#include "core/fields/encoding.hpp"
#include "core/fields/planes.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

using Names = std::vector<std::string>;

StatusReport report_of(const SupervisorLink& link) {
  const auto promise = std::make_shared<std::promise<StatusReport>>();
  link.send({ReportMessage{[promise](const StatusReport& report) { promise->set_value(report); }}});
  return promise->get_future().get();
}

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

void check_room_for_frames(const Circuit& circuit, const Names& sensors, std::int64_t steps) {
  double bytes = 0;
  for (const std::string& name : sensors)
    bytes += static_cast<double>(encoded_bytes(circuit.find(name).type(), Encoding::f64) + 256) *
             static_cast<double>(steps + 1);
  if (bytes > static_cast<double>(physical_bytes()) / 2) {
    reject("a gradient keeps all frames of its sensors, which would take {} of the host's memory",
           format_bytes(bytes));
  }
}

/// Reads the frames of the connected sensors by stepping the simulation, and then takes it back.
void read_series(const Simulation& simulation, const Names& sensors, const Names& written,
                 const std::stop_token& stop, Pullback::Run& run) {
  if (sensors.empty()) return;
  const auto start = std::make_shared<const Checkpoint>(simulation.checkpoint());
  Request back{.reset = true, .restore = start->time > 0 ? start : nullptr};
  Request ahead{.steps = run.steps};
  for (const Checkpoint::Entry& entry : start->fields) {
    const std::string& name = entry.info.name;
    if (std::ranges::count(sensors, name) > 0) {
      run.series[name][0] = entry.value;
      ahead.recordings.push_back({name});
    } else if (start->time == 0 && std::ranges::count(written, name) > 0) {
      back.writes[name] = entry.value;
    }
  }
  Future<Reply> pending = simulation.submit(ahead);
  while (pending.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (stop.stop_requested()) simulation.stop();
  }
  Reply reply = pending.get();
  simulation.submit(std::move(back)).get();
  if (stop.stop_requested()) throw Stopped("the gradient was stopped");
  if (reply.time < start->time + run.steps) {
    reject("a sensor ends after the frame for time {}, but the gradient needs those up to {}",
           reply.time, start->time + run.steps);
  }
  for (std::size_t k = 0; k < ahead.recordings.size(); ++k) {
    for (Sample& sample : reply.recordings[k])
      run.series[ahead.recordings[k].field][sample.time - start->time] = std::move(sample.value);
  }
}

}  // namespace

Gradient gradient_of_loss(const Simulation& simulation, SupervisorLink& link, std::int64_t steps,
                          const std::string& loss, const std::vector<std::string>& wrt,
                          GradientOptions options) {
  std::stop_source stop;
  const auto pass_on = [&stop] { stop.request_stop(); };
  const std::stop_callback by_caller(std::exchange(options.stop, stop.get_token()), pass_on);
  const std::stop_callback by_simulation(link.stop_token(), pass_on);
  const std::scoped_lock turn(link.gradients().turn);
  const Circuit& circuit = link.circuit();
  const detail::CircuitData& data = *detail::Access::data(circuit);
  if (wrt.empty()) reject("a gradient needs the name of at least one param, state or sensor");

  Pullback::Run run{.steps = steps, .outputs = {{loss, seed_for(loss, circuit)}}};
  DerivativeQuery query{.outputs = {loss}, .wrt = wrt, .wants_values = true};
  for (const detail::ConnectedSensor& sensor : data.host.sensors)
    query.series.push_back(data.declarations[sensor.declaration].info.name);
  // The requests that this thread has sent come first.
  const std::int64_t time = simulation.submit({}).get().time;
  const StatusReport report = report_of(link);
  if (report.status.is_running)
    reject("stop the simulation's background run before taking a gradient");
  Request present;
  for (const auto& [name, role, type] : simulation.fields()) {
    if (role == FieldRole::param) {
      present.reads.push_back(name);
    } else if (role != FieldRole::probe && std::ranges::count(query.series, name) == 0 &&
               (time > 0 || report.written.contains(name))) {
      query.given.push_back(present.keeps.emplace_back(name));
    }
  }
  std::optional<Pullback>& pullback = link.gradients().latest;
  if (!pullback || pullback->query() != query) pullback.emplace(link.runtime(), circuit, query);
  pullback->plan(steps, options);
  check_room_for_frames(circuit, query.series, steps);

  const Reply values = simulation.submit(present).get();
  run.first_time = values.time;
  for (std::size_t k = 0; k < present.reads.size(); ++k)
    run.params[present.reads[k]] = values.reads[k];
  for (std::size_t k = 0; k < present.keeps.size(); ++k)
    run.given.emplace(present.keeps[k], values.kept[k]);
  read_series(simulation, query.series, query.given, options.stop, run);
  const Pullback::Result result = pullback->run(run, options);
  Gradient gradient{run.first_time + steps, as_gradient(result.values.at(loss)), {}, result.report};
  for (const auto& [name, cotangent] : result.wrt) gradient.wrt[name] = as_gradient(cotangent);
  return gradient;
}

}  // namespace pinion::actors
