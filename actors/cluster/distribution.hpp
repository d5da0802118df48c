// Chooses which of the named devices take part, and how a circuit is divided among them.
#pragma once

#include <functional>

#include "actors/cluster/device_list.hpp"
#include "allocation/partition/partition.hpp"

namespace pinion::actors {

struct Distribution : DeviceList {
  /// The plan of the whole circuit, which the supervisor works with. The devices run only its
  /// shards.
  std::shared_ptr<const allocation::Plan> whole{};
  allocation::Partitioning partitioning{};
  /// A human-readable explanation of why this distribution was chosen.
  std::string reason{};

  std::vector<std::string> names() const;
  /// Returns the device that takes the work which cannot be divided.
  const ClusterDevice& primary() const;
};

struct DistributionOptions {
  Partition partition;
  Precision precision;
  std::function<allocation::Plan(const optimizer::Target&)> make_plan;
  const allocation::LatchAllocator& allocator;
  /// It is 0 for a circuit that is no ensemble.
  std::int64_t ensemble_size = 0;
};

/// Returns the requested partition if it is possible, and otherwise the fastest one that fits in
/// memory, which may use a single device. Throws if none fits.
Distribution choose_distribution(const DeviceList& device_list, const DistributionOptions& options);

}  // namespace pinion::actors
