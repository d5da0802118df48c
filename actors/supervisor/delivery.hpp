#pragma once

#include "actors/supervisor/subscribers.hpp"

namespace pinion::actors {

/// Joins the planes that a batch has downloaded into fields, and gives each to the batch's job or
/// to the subscriber that wants it.
void deliver(const PendingBatch& batch, BatchResult result, const optimizer::KernelCircuit& circuit,
             Subscribers& subscribers);

}  // namespace pinion::actors
