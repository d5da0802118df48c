// Parses the JSON that clients send, and quotes strings. Only this module uses the JSON library.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "apps/serve/brush.hpp"

namespace pinion::serve {

inline constexpr std::int64_t max_json_bytes = 1 << 20;

/// Quotes text as a JSON string. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

/// Parses {"count": N}. The count defaults to 1.
std::int64_t count_in(const std::string& body);
/// Parses {"value": x} as the value of a 0-D field.
Array value_in(const std::string& body, const FieldInfo& field, Precision precision);
/// Parses {"points": [[row, column], ...], "radius": r, "value": x}.
Stroke stroke_in(const std::string& body, const FieldInfo& field, Precision precision);

struct RecordingRequest {
  std::vector<std::string> fields{};
  std::chrono::seconds duration{60};
};

/// Parses {"fields": [name, ...], "seconds": s}.
RecordingRequest recording_in(const std::string& body);

}  // namespace pinion::serve
