// Works out which cells of its planes a task reads and writes when it computes only a region.
#pragma once

#include <map>

#include "allocation/partition/region_set.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

/// Returns the registers of a call that can be divided whose rows go together, and none for any
/// other task.
optimizer::RegisterIds registers_with_rows(const optimizer::KernelCircuit& circuit,
                                           const optimizer::Task& task);

/// Returns what can be divided among devices: a kernel's domain, or the rows of such a call. Any
/// other task has only one cell.
Region region_of(const optimizer::KernelCircuit& circuit, const optimizer::Task& task);

/// Returns the size in bytes of the cells of a register that lie in a region of this area.
double bytes_of(const optimizer::KernelCircuit& circuit, optimizer::RegisterId id,
                std::int64_t area);
/// Returns the size in bytes of what a send or a receive carries.
double exchanged_bytes(const optimizer::KernelCircuit& circuit, const optimizer::Task& task);

/// The cells of a plane that a task writes.
struct Written {
  Region region{};
  /// If given, the region counts in this shape of two axes, and the plane has only one.
  Shape view{};

  RegionSet cells() const;
};

class Footprints {
 public:
  /// Unless `has_columns`, a task is taken to read whole rows.
  Footprints(const optimizer::KernelCircuit& circuit, bool has_columns)
      : circuit_(circuit), has_columns_(has_columns) {}

  /// Returns the cells read from each of `task.reads`, and none of a param passed by value. Each
  /// axis is followed by itself, so a set has every needed column in every needed row.
  std::vector<RegionSet> read(const optimizer::Task& task, const Region& region);
  /// Returns the cells written to each of `task.writes`.
  std::vector<Written> written(const optimizer::Task& task, const Region& region) const;

 private:
  /// Returns the positions on one axis of each of a kernel's inputs that a range of it needs.
  const std::vector<PositionSet>& needs_of(std::uint32_t number, std::size_t axis,
                                           const AxisRange& range);

  const optimizer::KernelCircuit& circuit_;
  bool has_columns_;
  std::map<std::tuple<std::uint32_t, std::size_t, AxisRange>, std::vector<PositionSet>> needs_;
};

}  // namespace pinion::allocation
