#pragma once

#include <memory>
#include <pinion/host.hpp>
#include <pinion/runner.hpp>
#include <set>

#include "core/support/log.hpp"
#include "runner/forcing.hpp"

namespace pinion::runner {

class SensorSource;

/// Where a run's sensors get their frames: the files and pipes of `RunOptions::sources`, and any
/// functions that the circuit came with.
class SensorSources {
 public:
  /// Opens each source that is none of the forcings, and connects it to its sensor. Refuses a file
  /// that does not fit the sensor.
  SensorSources(const RunOptions& options, const std::vector<Forcing>& forcings, Circuit& circuit,
                const Log& log);

  /// The names of the sensors that have a source or a function.
  const std::set<std::string>& connected_sensors() const { return connected_sensors_; }
  /// Says why the sensors cannot go back to an earlier time. It is empty if they can.
  const std::string& rewind_obstacle() const { return rewind_obstacle_; }
  /// Describes the first source that has broken off or ended too early. It is empty if none has.
  std::string problem(const RunOptions& options, std::int64_t time) const;

 private:
  std::vector<std::shared_ptr<SensorSource>> sources_;
  std::set<std::string> connected_sensors_;
  std::string rewind_obstacle_;
};

/// Connects a sensor for each source that is compiled as the source would be, but opens nothing.
void connect_placeholders(const RunOptions& options, const std::vector<Forcing>& forcings,
                          Circuit& circuit);

}  // namespace pinion::runner
