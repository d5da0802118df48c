#pragma once

#include "core/io/writing/output.hpp"

namespace pinion::io::writing {

/// Adds the time, the field's description and the run's provenance to a PNG file, as text chunks.
std::string with_text_chunks(std::string png, const Output& output, const Moment& moment);

}  // namespace pinion::io::writing
