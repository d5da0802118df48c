// Estimates, for choosing between layouts.
#pragma once

#include <map>

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

class Costs {
 public:
  Costs(const optimizer::KernelCircuit& circuit, const Members& members)
      : circuit_(circuit), members_(members) {}

  /// For a task of the whole circuit, or some rows of it.
  double of_task(const optimizer::Task& task, const Rows& rows, std::size_t member);
  /// From the start of a send to the end of its receive.
  double of_exchange(double bytes, std::size_t from, std::size_t to) const;
  /// For one step, when each member runs its share.
  double of_step(const std::vector<Plan>& shards);

 private:
  double on_lead(const optimizer::Task& task);

  const optimizer::KernelCircuit& circuit_;
  const Members& members_;
  std::map<std::uint32_t, double> of_kernel_;
};

}  // namespace pinion::allocation
