#include "apps/serve/response_json.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <pinion/image.hpp>
#include <pinion/version.hpp>

#include "apps/serve/json.hpp"

namespace pinion::serve {
namespace {

template <class Items, class Write>
std::string json_list(const Items& items, const Write& write) {
  std::string text = "[";
  for (const auto& item : items) text += (text.size() > 1 ? ", " : "") + write(item);
  return text + "]";
}

std::string field_json(const FieldInfo& field) {
  const Element element = field.type.element;
  return fmt::format(R"({{"name": {}, "role": "{}", "shape": {}, "tensor": {}, "element": "{}"}})",
                     json_string(field.name), to_string(field.role), to_string(field.type.shape),
                     to_string(field.type.tensor),
                     element == Element::real      ? "real"
                     : element == Element::complex ? "complex"
                                                   : "color");
}

std::string kernel_json(const CircuitGraph::Kernel& kernel) {
  return fmt::format(R"({{"name": {}, "phase": {}, "values": {}, "lines": {}, "on_host": {}}})",
                     json_string(kernel.name), json_string(kernel.phase),
                     json_list(kernel.values, json_string), json_string(kernel.lines),
                     kernel.is_on_host);
}

/// Appends the fewest digits that read back exactly, or null for a value that is not finite.
void append_real(double value, Precision precision, std::string& text) {
  if (!std::isfinite(value)) {
    text += "null";
  } else if (precision == Precision::f32) {
    fmt::format_to(std::back_inserter(text), "{}", static_cast<float>(value));
  } else {
    fmt::format_to(std::back_inserter(text), "{}", value);
  }
}

void append_values(const Array& array, std::size_t axis, std::size_t& position, std::string& text) {
  if (axis == array.shape().size() && !array.is_complex())
    return append_real(array[position++], array.precision(), text);
  text += '[';
  if (axis == array.shape().size()) {
    const std::complex<double> number = array.complex_at(position++);
    append_real(number.real(), array.precision(), text);
    append_real(number.imag(), array.precision(), text += ',');
  } else {
    for (std::int64_t k = 0; k < array.shape()[axis]; ++k)
      append_values(array, axis + 1, position, k == 0 ? text : text += ',');
  }
  text += ']';
}

std::string real_json(double value) {
  std::string text;
  append_real(value, Precision::f64, text);
  return text;
}

std::string axis_json(const Metadata::Axis& axis) {
  return fmt::format(
      R"({{"name": {}, "units": {}, "values": {}}})", json_string(axis.name),
      json_string(axis.units),
      axis.values.size() > max_listed_values ? "null" : json_list(axis.values, real_json));
}

std::string description_json(const std::pair<const std::string, FieldMetadata>& entry) {
  const auto& [name, field] = entry;
  return fmt::format(R"({{"name": {}, "axes": {}, "units": {}, "long_name": {}}})",
                     json_string(name), json_list(field.axes, json_string),
                     json_string(field.units), json_string(field.long_name));
}

std::string series_json(const std::vector<Interval>& intervals, std::size_t real) {
  const auto list = [&](double Extremes::*end) {
    return json_list(intervals,
                     [&](const Interval& one) { return real_json(one.reals[real].*end); });
  };
  const auto count = [&](const Interval& one) {
    return std::to_string(one.reals[real].not_finite);
  };
  return fmt::format(R"({{"low": {}, "high": {}, "not_finite": {}}})", list(&Extremes::low),
                     list(&Extremes::high), json_list(intervals, count));
}

std::string colormap_json(const std::string& name) {
  std::vector<double> ramp(256);
  std::iota(ramp.begin(), ramp.end(), 0);
  const Image image = render({{1, 256}, ramp}, {{1, 256}}, {.colormap = name});
  std::vector<int> levels;
  for (const std::uint8_t sample : image.samples)
    levels.insert(levels.end(), 3 / image.channels, sample);
  return fmt::format(R"({{"name": {}, "rgb": [{}]}})", json_string(name), fmt::join(levels, ","));
}

}  // namespace

std::string error_json(std::string_view message) {
  return fmt::format(R"({{"error": {}}})", json_string(message));
}

std::string status_json(const ServiceStatus& status, std::string_view model) {
  const Status& simulation = status.simulation;
  return fmt::format(
      R"({{"time": {}, "running": {}, "stepping": {}, "cancelled": {}, "ended": {}, )"
      R"("failure": {}, )"
      R"("steps_per_second": {:.6g}, "revision": {}, "devices": {}, "device_bytes": {}, )"
      R"("precision": "{}", "model": {}, "version": "{}"}})",
      simulation.time, simulation.is_running, simulation.is_stepping, status.is_cancelled,
      simulation.has_ended, simulation.failure.empty() ? "null" : json_string(simulation.failure),
      status.steps_per_second, status.revision, json_list(simulation.devices, json_string),
      simulation.device_bytes, to_string(simulation.precision), json_string(model), version());
}

std::string fields_json(const std::vector<FieldInfo>& fields) {
  return json_list(fields, field_json);
}

std::string snapshot_json(std::string_view name, std::int64_t time, const Array& values) {
  std::string text = fmt::format(R"({{"name": {}, "time": {}, "shape": {}, "value": )",
                                 json_string(name), time, to_string(values.shape()));
  std::size_t position = 0;
  append_values(values, 0, position, text);
  text += '}';
  return text;
}

std::string summary_json(std::string_view name, const Summary& summary) {
  return fmt::format(
      R"({{"name": {}, "first_time": {}, "last_time": {}, "nan": {}, "infinite": {}, )"
      R"("first_not_finite": {}, "low": {}, "high": {}, "least_positive": {}, "not_positive": {}}})",
      json_string(name), summary.first_time, summary.last_time, summary.nans, summary.infinities,
      summary.first_not_finite ? to_string(*summary.first_not_finite) : "null",
      real_json(summary.levels.low), real_json(summary.levels.high),
      real_json(summary.least_positive), summary.not_positive);
}

std::string recording_json(const std::vector<std::string>& names) {
  return fmt::format(R"({{"fields": {}}})", json_list(names, json_string));
}

std::string history_json(std::string_view name, const Recorder::Recorded& history) {
  const auto times = [&](std::int64_t Interval::*end) {
    return json_list(history.intervals,
                     [&](const Interval& one) { return std::to_string(one.*end); });
  };
  std::vector<std::string> series;
  const std::size_t reals = history.intervals.empty() ? 0 : history.intervals[0].reals.size();
  for (std::size_t real = 0; real < reals; ++real)
    series.push_back(series_json(history.intervals, real));
  return fmt::format(R"({{"name": {}, "recording": {}, "first": {}, "last": {}, "series": [{}]}})",
                     json_string(name), history.is_recording, times(&Interval::first),
                     times(&Interval::last), fmt::join(series, ", "));
}

std::string metadata_json(const Metadata& metadata) {
  const auto& [clock, members] = std::tie(metadata.clock, metadata.members);
  return fmt::format(R"({{"axes": {}, "clock": {}, "members": {}, "fields": {}}})",
                     json_list(metadata.axes, axis_json),
                     clock ? fmt::format(R"({{"name": {}, "units": {}}})", json_string(clock->name),
                                         json_string(clock->units))
                           : "null",
                     members ? fmt::format(R"({{"count": {}, "sweeps": {}}})", members->count,
                                           json_list(members->sweeps, axis_json))
                             : "null",
                     json_list(metadata.fields, description_json));
}

std::string graph_json(const CircuitGraph& graph, std::size_t max_fields) {
  const std::size_t first_kernel = graph.fields.size();
  const std::size_t kept_fields = std::min(first_kernel, max_fields);
  std::vector<bool> is_kept(first_kernel + graph.kernels.size(), kept_fields == first_kernel);
  std::fill_n(is_kept.begin(), kept_fields, true);
  for (const CircuitGraph::Edge& edge : graph.edges) {
    const auto [low, high] = std::minmax(edge.from, edge.to);
    if (low < kept_fields && high >= first_kernel) is_kept[high] = true;
  }

  CircuitGraph kept;
  std::vector<std::size_t> renumbered;
  for (std::size_t node = 0; node < is_kept.size(); ++node) {
    renumbered.push_back(kept.fields.size() + kept.kernels.size());
    if (node < kept_fields) kept.fields.push_back(graph.fields[node]);
    if (node >= first_kernel && is_kept[node])
      kept.kernels.push_back(graph.kernels[node - first_kernel]);
  }
  std::ranges::copy_if(graph.edges, std::back_inserter(kept.edges),
                       [&](const auto& edge) { return is_kept[edge.from] && is_kept[edge.to]; });
  const auto edge_json = [&](const CircuitGraph::Edge& edge) {
    return fmt::format(R"({{"from": {}, "to": {}, "feedback": {}}})", renumbered[edge.from],
                       renumbered[edge.to], edge.is_feedback);
  };
  return fmt::format(R"({{"fields": {}, "kernels": {}, "edges": {}, "max_fields": {}}})",
                     fields_json(kept.fields), json_list(kept.kernels, kernel_json),
                     json_list(kept.edges, edge_json), max_fields);
}

std::string colormaps_json() { return json_list(colormap_names(), colormap_json); }

}  // namespace pinion::serve
