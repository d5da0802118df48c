// Reads the frames that a simulation's sensors will give it, without stepping it.
#pragma once

#include "actors/supervisor/supervisor_link.hpp"

namespace pinion::actors {

StatusReport report_of(const SupervisorLink& link);

/// Refuses a run whose frames would not fit in the host's memory.
void check_room_for_frames(const Circuit& circuit, std::int64_t steps);

/// Adds the frames of the run's steps to its series, which have the first ones already. It calls
/// the sensors' functions on this thread, and then takes each sensor back to where it was.
void read_sensor_frames(const SupervisorLink& link, const std::stop_token& stop,
                        Pullback::Run& run);

}  // namespace pinion::actors
