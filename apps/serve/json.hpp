// The JSON that clients send, and the quoting of text. The only user of the JSON library.
#pragma once

#include <string>
#include <string_view>

#include "apps/serve/brush.hpp"

namespace pinion::serve {

inline constexpr std::int64_t max_json_bytes = 1 << 20;

/// A JSON string. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

/// From {"count": N}. Without it, 1.
std::int64_t count_in(const std::string& body);
/// From {"value": x}, for a 0-D field.
Array value_in(const std::string& body, const FieldInfo& field, Precision precision);
/// From {"points": [[row, column], ...], "radius": r, "value": x}.
Stroke stroke_in(const std::string& body, const FieldInfo& field, Precision precision);

}  // namespace pinion::serve
