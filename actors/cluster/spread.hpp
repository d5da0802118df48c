// Which of the named devices take part, and how they divide a circuit.
#pragma once

#include <functional>

#include "actors/cluster/roster.hpp"
#include "allocation/partition/partition.hpp"

namespace pinion::actors {

struct Spread : Roster {
  /// What the supervisor works with. No device runs it as it is.
  std::shared_ptr<const allocation::Plan> whole{};
  allocation::Partitioning partitioning{};
  /// Why it is so, for people.
  std::string reason{};

  std::vector<std::string> names() const;
  /// The one that takes what cannot be divided.
  const Station& lead() const;
};

struct SpreadWishes {
  Partition partition;
  Precision precision;
  std::function<allocation::Plan(const optimizer::Target&)> make_plan;
  const allocation::LatchAllocator& allocator;
};

/// The way that was asked for if it works, and else the fastest that fits in memory. It may have
/// one station. Throws if none fits.
Spread choose_spread(const Roster& roster, const SpreadWishes& wishes);

}  // namespace pinion::actors
