#include "runner/report.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <pinion/version.hpp>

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

/// Adds the consts and the params to a report, and returns its text.
std::string with_settings(Json report, const Simulation& simulation, const Consts& consts) {
  report["consts"] = report["params"] = Json::object();
  for (const auto& [name, json] : consts) {
    report["consts"][name] = Json::accept(json) ? Json::parse(json) : Json(json);
  }
  for (const FieldInfo& field : simulation.fields()) {
    std::size_t position = 0;
    if (field.role == FieldRole::param)
      report["params"][field.name] = to_json(simulation.read(field.name), 0, position);
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string report_json(const Simulation& simulation, const Consts& consts, RunResult::End end) {
  constexpr std::array reasons{"steps", "until", "sensor_ended", "stopped", "non_finite"};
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
