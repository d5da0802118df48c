#include "allocation/partition/slabs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using optimizer::all_rows;
using optimizer::KernelCircuit;
using optimizer::Task;

class SlabCutter {
 public:
  SlabCutter(const KernelCircuit& circuit, const Members& members,
             const std::vector<double>& fractions)
      : circuit_(circuit), fractions_(fractions), primary_(primary_of(members)) {
    for (RegisterId id = 0; id < circuit.registers.size(); ++id)
      largest_ = std::max(largest_, size_of(id));
    // If the cuts fall between a reduction's blocks, the reduction needs no rows from a neighbour.
    for (const optimizer::Kernel& kernel : circuit.kernels) {
      const std::int64_t granule = granule_of(kernel);
      if (4 * granule * std::ssize(fractions) <= all_rows(kernel.domain).count)
        granules_[kernel.domain] = std::lcm(granule, granule_of(kernel.domain));
    }
  }

  Layout lay_out() {
    const RegisterIds swap_groups = swap_groups_of(circuit_);
    Layout layout;
    layout.tasks.resize(circuit_.phases.size());
    layout.owners.resize(swap_groups.size());
    for (PhaseId id : phases_in_layout_order(circuit_)) {
      for (const Task& task : circuit_.phases[id].tasks) {
        RowRanges& ranges = layout.tasks[id].emplace_back();
        if (!task.computes() || circuit_.calls_host(task)) continue;
        const bool is_gathered = needs_gathering(task);
        if (is_gathered) layout.gathered.emplace_back(id, layout.tasks[id].size() - 1);
        ranges = is_gathered || task.kind == Task::call ? on(primary_, rows_of(circuit_, task))
                                                        : divide(task);
        for (std::size_t k = 0; k < task.writes.size(); ++k) {
          RowRanges& owners = layout.owners[swap_groups[task.writes[k]]];
          if (owners.empty()) owners = written_by(task, k, ranges);
        }
      }
    }
    for (RegisterId id = 0; id < swap_groups.size(); ++id) {
      const RowRanges& owners = layout.owners[swap_groups[id]];
      layout.owners[id] = owners.empty() ? default_owners(id) : owners;
    }
    return layout;
  }

 private:
  double size_of(RegisterId id) const {
    return bytes_of(circuit_, id, all_rows(circuit_.registers[id].shape).count);
  }
  /// Returns whether work on this many bytes would gain less from being divided than its exchanges
  /// would cost.
  bool is_small(double bytes) const { return 64 * bytes <= largest_; }
  RowRanges on(std::size_t member, const Rows& rows) const {
    return all_on(member, rows, fractions_.size());
  }

  std::int64_t granule_of(const optimizer::Kernel& kernel) const {
    return region_granule(kernel, circuit_.target);
  }
  std::int64_t granule_of(const Shape& shape) const {
    if (granules_.contains(shape)) return granules_.at(shape);
    return shape.size() == 1 ? optimizer::max_lanes : 1;
  }

  RowRanges cut(const Shape& shape, std::int64_t granule) const {
    const std::int64_t rows = all_rows(shape).count;
    granule = std::lcm(granule, granule_of(shape));
    if (rows <= granule) return on(primary_, {0, rows});
    RowRanges ranges;
    double cumulative = 0;
    for (const double fraction : fractions_) {
      cumulative += fraction;
      const std::int64_t first = ranges.empty() ? 0 : ranges.back().end();
      const std::int64_t end = granule * std::llround(cumulative * static_cast<double>(rows) /
                                                      static_cast<double>(granule));
      ranges.push_back({first, std::min(end, rows) - first});
    }
    ranges.back().count = rows - ranges.back().first;
    return ranges;
  }

  RowRanges default_owners(RegisterId id) const {
    const Shape& shape = circuit_.registers[id].shape;
    return is_small(size_of(id)) ? on(primary_, all_rows(shape)) : cut(shape, 1);
  }

  /// Returns whether even one row of the task reads all of a plane that is about as large as the
  /// largest that the task touches. A call cannot be divided, so it needs gathering unless it is
  /// small.
  bool needs_gathering(const Task& task) const {
    double largest = 0;
    for (RegisterId id : task.reads) largest = std::max(largest, size_of(id));
    for (RegisterId id : task.writes) largest = std::max(largest, size_of(id));
    if (is_small(largest)) return false;
    if (task.kind == Task::call) return true;
    const std::vector<RowSet> read =
        rows_read(circuit_, task, {rows_of(circuit_, task).count / 2, 1});
    for (std::size_t k = 0; k < read.size(); ++k) {
      const std::int64_t rows = all_rows(circuit_.registers[task.reads[k]].shape).count;
      if (rows > 1 && count_of(read[k]) == rows && 2 * size_of(task.reads[k]) >= largest)
        return true;
    }
    return false;
  }

  /// Divides a launch into slabs. A small launch goes whole to the member that owns most of its
  /// input.
  RowRanges divide(const Task& task) const {
    const optimizer::Kernel& kernel = circuit_.kernels[task.subject];
    const Rows rows = all_rows(kernel.domain);
    const std::vector<RowSet> read = rows_read(circuit_, task, rows);
    auto max_bytes = static_cast<double>(circuit_.target.buffer_bytes(kernel.domain));
    std::vector<double> owned_bytes(fractions_.size());
    for (std::size_t k = 0; k < read.size(); ++k) {
      const RegisterId id = task.reads[k];
      max_bytes = std::max(max_bytes, bytes_of(circuit_, id, count_of(read[k])));
      const RowRanges owners = default_owners(id);
      for (std::size_t member = 0; member < owners.size(); ++member)
        owned_bytes[member] += bytes_of(circuit_, id, count_of(read[k] & set_of(owners[member])));
    }
    if (!is_small(max_bytes) && rows.count > 1) return cut(kernel.domain, granule_of(kernel));
    const auto best = std::ranges::max_element(owned_bytes);
    return on(*best > owned_bytes[primary_] ? best - owned_bytes.begin() : primary_, rows);
  }

  RowRanges written_by(const Task& task, std::size_t output, RowRanges ranges) const {
    for (Rows& rows : ranges) {
      if (rows.count > 0) rows = rows_written(circuit_, task, rows)[output];
    }
    return ranges;
  }

  const KernelCircuit& circuit_;
  const std::vector<double>& fractions_;
  std::size_t primary_;
  double largest_ = 0;
  std::map<Shape, std::int64_t> granules_;
};

}  // namespace

Layout lay_out_slabs(const KernelCircuit& circuit, const Members& members,
                     const std::vector<double>& fractions) {
  return SlabCutter(circuit, members, fractions).lay_out();
}

}  // namespace pinion::allocation
