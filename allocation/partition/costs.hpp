// Estimates of running time on several devices, in seconds, for choosing between layouts.
#pragma once

#include <map>

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

class Costs {
 public:
  Costs(const optimizer::KernelCircuit& circuit, const Members& members)
      : circuit_(circuit), members_(members) {}

  /// Returns the time that a member takes for a region of a task of the whole circuit.
  double of_task(const optimizer::Task& task, const Region& region, std::size_t member);
  /// Returns the time from the start of a send to the end of its receive.
  double of_exchange(double bytes, std::size_t from, std::size_t to) const;
  /// Returns the time for one step, by simulating each member running its shard.
  double of_step(const std::vector<Plan>& shards);

 private:
  double on_primary(const optimizer::Task& task);

  const optimizer::KernelCircuit& circuit_;
  const Members& members_;
  /// Cached times on the primary member, by kernel number.
  std::map<std::uint32_t, double> of_kernel_;
};

}  // namespace pinion::allocation
