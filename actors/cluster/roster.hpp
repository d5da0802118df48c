#pragma once

#include <memory>

#include "actors/cluster/station.hpp"

namespace pinion::actors {

class Network;

/// The devices that the switches name, if they name more than one of this process, or a worker.
struct Roster {
  std::vector<Station> stations{};
  /// Null without workers.
  std::shared_ptr<Network> network{};
};

/// It asks the workers, and so blocks. Throws a `WorkerLost` for one that cannot be used.
Roster call_roll(const Config& config, const Log& log);

}  // namespace pinion::actors
