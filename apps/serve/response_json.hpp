// The JSON that the server sends. docs/reference/openapi.yaml has the schemas.
#pragma once

#include "apps/serve/recorder.hpp"
#include "apps/serve/service.hpp"
#include "apps/serve/summary.hpp"

namespace pinion::serve {

inline constexpr std::size_t max_listed_values = 1 << 20;

std::string error_json(std::string_view message);
std::string status_json(const ServiceStatus& status, std::string_view model);
std::string fields_json(const std::vector<FieldInfo>& fields);
std::string snapshot_json(std::string_view name, std::int64_t time, const Array& values);
std::string summary_json(std::string_view name, const Summary& summary);
std::string recording_json(const std::vector<std::string>& names);
std::string history_json(std::string_view name, const Recorder::Recorded& history);
/// Leaves out the values of any axis or sweep that has more than `max_listed_values`.
std::string metadata_json(const Metadata& metadata);
/// Describes the first `max_fields` fields. If that omits any, only the kernels connected to the
/// remaining fields are included.
std::string graph_json(const CircuitGraph& graph, std::size_t max_fields);
std::string colormaps_json();

}  // namespace pinion::serve
