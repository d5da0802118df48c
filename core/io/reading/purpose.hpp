#pragma once

#include <optional>
#include <pinion/field_type.hpp>
#include <string>

namespace pinion::io {

/// What values are read for. It gives a shape to the formats that leave theirs open.
struct Purpose {
  /// The field that gets the values, if there is one.
  const FieldType* type = nullptr;
  /// Whether the field gets one position of the first axis at a time.
  bool is_sensor = false;
  /// The name of the model's clock, if the sensor follows it.
  std::optional<std::string> clock{};
};

}  // namespace pinion::io
