// Decides which of a variable's coordinates is its time.
#pragma once

#include <pinion/metadata.hpp>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Returns the coordinate that is most clearly the time for a clock, if anything shows that one is.
/// If it has no units, it gets those in its name.
std::optional<Coordinate> time_among(std::vector<Coordinate> coordinates,
                                     const Metadata::Clock& clock);

}  // namespace pinion::io
