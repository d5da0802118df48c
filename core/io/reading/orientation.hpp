#pragma once

#include <pinion/circuit.hpp>

#include "core/io/reading/source.hpp"

namespace pinion::io {

/// Refuses a source whose shape fits a field, but whose coordinates show that it is mirrored or
/// transposed against the field's declared axes. With `has_frames`, its first axis is time.
void check_orientation(const Source& source, const Circuit& circuit, const std::string& field,
                       bool has_frames);

}  // namespace pinion::io
