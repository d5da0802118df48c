#include "runner/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <pinion/version.hpp>

#include "core/circuit/circuit_data.hpp"

namespace pinion::runner {
namespace {

using Json = nlohmann::ordered_json;

/// Converts an array to nested lists, with the shortest digits for its precision.
Json to_json(const Array& array, std::size_t axis, std::size_t& position) {
  if (axis == array.shape().size()) {
    if (array.is_complex()) {
      const std::complex<double> z = array.complex_at(position++);
      return fmt::format("{}{:+}j", z.real(), z.imag());
    }
    const double value = array[position++];
    const bool is_short = array.precision() == Precision::f32 && std::isfinite(value);
    return is_short ? Json::parse(fmt::format("{}", static_cast<float>(value))) : Json(value);
  }
  Json items = Json::array();
  while (std::ssize(items) < array.shape()[axis])
    items.push_back(to_json(array, axis + 1, position));
  return items;
}

Json consts_of(const Consts& consts) {
  Json all = Json::object();
  for (const auto& [name, json] : consts)
    all[name] = Json::accept(json) ? Json::parse(json) : Json(json);
  return all;
}

Json params_of(const Simulation& simulation, const std::vector<Metadata::Axis>& left_out) {
  Json all = Json::object();
  for (const FieldInfo& field : simulation.fields()) {
    std::size_t position = 0;
    if (field.role == FieldRole::param &&
        std::ranges::count(left_out, field.name, &Metadata::Axis::name) == 0)
      all[field.name] = to_json(simulation.read(field.name), 0, position);
  }
  return all;
}

std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Adds the consts and the params to a report, and returns its text.
std::string with_settings(Json report, const Simulation& simulation, const Consts& consts) {
  report["consts"] = consts_of(consts);
  report["params"] = params_of(simulation, {});
  return text_of(report, 2) + '\n';
}

}  // namespace

io::RunInfo run_info_of(const Circuit& circuit, const Consts& consts) {
  const detail::CircuitData& data = *detail::Access::data(circuit);
  const std::filesystem::path model = data.model_files.empty() ? "" : data.model_files[0];
  return {circuit.metadata(), model.filename(), data.model_text, text_of(consts_of(consts))};
}

std::string params_json(const Simulation& simulation) {
  return text_of(
      params_of(simulation, simulation.metadata().members.value_or(Metadata::Members{}).sweeps));
}

std::string report_json(const Simulation& simulation, const Consts& consts, RunResult::End end) {
  constexpr std::array reasons{"steps",   "until",      "sensor_ended",
                               "stopped", "non_finite", "end_time"};
  const Status status = simulation.status();
  Json report{
      {"version", version()},
      {"steps", status.steps},
      {"time", status.time},
      {"end", reasons.at(static_cast<std::size_t>(end))},
      {"device", status.device},
      {"devices", status.devices},
      {"precision", to_string(status.precision)},
      {"build_seconds", status.build_seconds},
      {"us_per_step",
       status.steps == 0 ? 0 : 1e6 * status.stepping_seconds / static_cast<double>(status.steps)},
      {"kernels", status.kernels},
      {"steps_per_launch", status.steps_per_launch},
      {"launches", status.launches},
      {"device_bytes", status.device_bytes}};
  if (const std::optional<Metadata::Clock> clock = simulation.metadata().clock) {
    std::size_t position = 0;
    report["clock"] = to_json(simulation.read(clock->name), 0, position);
  }
  return with_settings(std::move(report), simulation, consts);
}

std::string report_json(const Simulation& simulation, const Consts& consts,
                        const Gradient& gradient, std::int64_t steps) {
  const Status status = simulation.status();
  const GradientReport& own = gradient.report;
  return with_settings(
      {{"version", version()},
       {"steps", steps},
       {"time", gradient.time},
       {"device", status.device},
       {"devices", status.devices},
       {"precision", to_string(status.precision)},
       {"build_seconds", status.build_seconds + own.build_seconds},
       {"us_per_step", steps == 0 ? 0 : 1e6 * own.seconds / static_cast<double>(steps)},
       {"steps_per_block", own.steps_per_block},
       {"snapshots", own.snapshots},
       {"snapshot_bytes", own.snapshot_bytes},
       {"recomputed_steps", own.recomputed_steps},
       {"device_bytes", status.device_bytes + own.device_bytes}},
      simulation, consts);
}

}  // namespace pinion::runner
