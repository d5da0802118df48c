#pragma once

#include "actors/cluster/wire_messages.hpp"

namespace pinion::actors {

/// Returns the devices that `local` finds, and then those of each other node, which look for theirs
/// meanwhile. It blocks. If a node cannot be used it throws `WorkerLost`, or for a mistake in a
/// rank's switches an InputError.
std::vector<ClusterDevice> query_devices(Network& network, DeviceQuery query,
                                         const std::function<std::vector<ClusterDevice>()>& local);

}  // namespace pinion::actors
