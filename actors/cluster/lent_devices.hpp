// Which devices a worker or a rank lends.
#pragma once

#include "actors/transport/mpi_library.hpp"
#include "core/support/log.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

/// Returns the devices that the switches name, or by default all devices of the first execution
/// mode that has any.
std::vector<opencl::Device> devices_of_worker(Config config, const Log& log);

/// Returns the devices that the switches name, or by default one: the ranks of a machine take the
/// devices of its best kind and platform in turn.
std::vector<opencl::Device> devices_of_rank(const Config& config, const Log& log,
                                            const MpiPlace& place);

/// Keeps PoCL from starting a thread for each of the machine's cores in every rank, unless the user
/// has said how many it should have. It must come before any use of OpenCL.
void share_cores_among_ranks(const MpiPlace& place);

}  // namespace pinion::actors
