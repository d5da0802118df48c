#pragma once

#include "actors/caf.hpp"

namespace pinion::actors {

/// Starts the actor that owns an executor. It answers `supervisor`, and ends after a failure.
caf::actor spawn_device(caf::actor_system& system, bool shares_threads,
                        const caf::actor_addr& supervisor, std::shared_ptr<const Plan> plan,
                        std::shared_ptr<Executor> executor);

}  // namespace pinion::actors
