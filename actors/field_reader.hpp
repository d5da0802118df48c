#pragma once

#include <pinion/simulation.hpp>

#include "core/fields/box.hpp"

namespace pinion::actors {

/// Returns a function that reads boxes of a field as it is at `time`. It throws if the simulation
/// has gone on, with a message that calls the reader `subject`.
BoxReader field_reader(Simulation simulation, std::string field, std::int64_t time,
                       std::string subject);

/// Whether a field is spread over several devices, and too large to be brought to the host whole.
inline bool stays_divided(const FieldType& type, const Status& status) {
  return status.devices.size() > 1 && is_large(type, status.precision);
}

}  // namespace pinion::actors
