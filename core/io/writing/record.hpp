#pragma once

#include "core/io/writing/attributes.hpp"
#include "core/io/writing/timeline.hpp"

namespace pinion::io::writing {

/// A field in a shared file.
struct Record {
  Record(Output written, bool has_time_axis)
      : output(std::move(written)), is_series(has_time_axis), moments(output) {}

  ArraySpec spec() const {
    const FieldType& type = output.field.type;
    return {numeric_of(output.frame_encoding(), type.element), type.array_shape(), is_series,
            output.compression};
  }

  Output output;
  bool is_series;
  Timeline moments;
  /// The path of the array with its values, which the file sets at the first frame.
  std::string array{};
  /// What other programs gave the field in the file that it comes from.
  AddedAttributes added{};
  /// Whether it has all its frames.
  bool is_complete = false;
};

}  // namespace pinion::io::writing
