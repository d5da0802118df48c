// Reads the frames that a simulation's sensors will give it, without stepping it.
#pragma once

#include "actors/supervisor/supervisor_link.hpp"

namespace pinion::actors {

/// Throws `Stopped` if the gradient has been asked to stop.
void throw_if_stopped(const std::stop_token& stop);
/// Polls a condition until it holds, or throws `Stopped`.
void wait_until(const std::function<bool()>& holds, const std::stop_token& stop);

/// Refuses a run whose frames would not fit in the host's memory.
void check_room_for_frames(const Circuit& circuit, std::int64_t steps);

/// Adds the frames of the run's steps to its series, which have the first ones already. It calls
/// the sensors' functions on this thread, and then takes each sensor back to where it was.
void read_sensor_frames(const SupervisorLink& link, const std::stop_token& stop,
                        Pullback::Run& run);

}  // namespace pinion::actors
