// The JSON that the server sends. docs/reference/openapi.yaml has the schemas.
#pragma once

#include "apps/serve/service.hpp"

namespace pinion::serve {

std::string error_json(std::string_view message);
std::string status_json(const ServiceStatus& status, std::string_view model);
std::string fields_json(const std::vector<FieldInfo>& fields);
std::string snapshot_json(std::string_view name, std::int64_t time, const Array& values);
/// Describes the first `max_fields` fields. If that omits any, only the kernels connected to the
/// remaining fields are included.
std::string graph_json(const CircuitGraph& graph, std::size_t max_fields);
std::string colormaps_json();

}  // namespace pinion::serve
