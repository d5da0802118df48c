#include "allocation/partition/slabs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "allocation/partition/footprint.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using optimizer::KernelCircuit;
using optimizer::Task;

/// For the rows and the columns, the number of which a cut must be a multiple.
using Granules = std::array<std::int64_t, optimizer::divided_axes>;

/// Cuts a range, which starts at a multiple of `granule`, into parts in proportion to the weights.
std::vector<AxisRange> cut_range(const AxisRange& range, std::span<const double> weights,
                                 std::int64_t granule) {
  const double granules = static_cast<double>(range.count) / static_cast<double>(granule);
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<AxisRange> parts;
  double cumulative = 0;
  for (const double weight : weights) {
    cumulative += weight;
    const std::int64_t first = parts.empty() ? range.first : parts.back().end();
    const std::int64_t end = range.first + granule * std::llround(cumulative / total * granules);
    parts.push_back({first, std::min(end, range.end()) - first});
  }
  parts.back().count = range.end() - parts.back().first;
  return parts;
}

class SlabCutter {
 public:
  SlabCutter(const KernelCircuit& circuit, const Members& members, const GridCut& cut)
      : circuit_(circuit), cut_(cut), primary_(primary_of(members)) {
    for (RegisterId id = 0; id < circuit.registers.size(); ++id)
      largest_ = std::max(largest_, size_of(id));
    for (std::size_t first = 0; first < members.size(); first += cut.pencils_per_slab) {
      const std::span<const double> slab = fractions_in_slab(first);
      slab_fractions_.push_back(std::reduce(slab.begin(), slab.end()));
    }
    // If the cuts fall between a reduction's blocks, the reduction needs no cells from a neighbour.
    const std::array parts{slab_fractions_.size(), cut.pencils_per_slab};
    for (const optimizer::Kernel& kernel : circuit.kernels) {
      Granules granules = granules_of(kernel.domain);
      for (std::size_t axis = has_runs(kernel.domain) ? 1 : 0; axis < granules.size(); ++axis) {
        const std::int64_t own = region_granule(kernel, circuit.target, axis);
        if (4 * own * static_cast<std::int64_t>(parts[axis]) <=
            optimizer::all_along(kernel.domain, axis).count)
          granules[axis] = std::lcm(granules[axis], own);
      }
      granules_[kernel.domain] = granules;
    }
  }

  Layout lay_out() {
    const RegisterIds swap_groups = swap_groups_of(circuit_);
    Layout layout{.has_columns = cut_.pencils_per_slab > 1};
    layout.tasks.resize(circuit_.phases.size());
    layout.owners.resize(swap_groups.size());
    for (PhaseId id : phases_in_layout_order(circuit_)) {
      for (const Task& task : circuit_.phases[id].tasks) {
        Regions& regions = layout.tasks[id].emplace_back();
        if (!task.computes() || circuit_.calls_host(task)) continue;
        if (is_shared_by_runs(task)) {
          regions.assign(cut_.fractions.size(), region_of(circuit_, task));
          for (RegisterId written : task.writes)
            layout.owners[swap_groups[written]] = on(primary_, Region::whole(shape_of(written)));
          continue;
        }
        const bool is_gathered = needs_gathering(task);
        if (is_gathered) layout.gathered.emplace_back(id, layout.tasks[id].size() - 1);
        regions = is_gathered ? on(primary_, region_of(circuit_, task)) : divide(task);
        for (std::size_t k = 0; k < task.writes.size(); ++k) {
          Regions& owners = layout.owners[swap_groups[task.writes[k]]];
          if (owners.empty()) owners = written_by(task, k, regions);
        }
      }
    }
    for (RegisterId id = 0; id < swap_groups.size(); ++id) {
      const Regions& owners = layout.owners[swap_groups[id]];
      layout.owners[id] = owners.empty() ? default_owners(id) : owners;
    }
    return layout;
  }

 private:
  const Shape& shape_of(RegisterId id) const { return circuit_.registers[id].shape; }
  double size_of(RegisterId id) const {
    return bytes_of(circuit_, id, Region::whole(shape_of(id)).area());
  }
  /// Returns whether work on this many bytes would gain less from being divided than its exchanges
  /// would cost.
  bool is_small(double bytes) const { return 64 * bytes <= largest_; }
  /// Whether the rows of a shape are the runs of an ensemble.
  bool has_runs(const Shape& shape) const {
    return !shape.empty() && shape[0] == cut_.ensemble_size;
  }
  bool has_runs(const Task& call) const {
    const RegisterIds ids = registers_with_rows(circuit_, call);
    return !ids.empty() && has_runs(shape_of(ids[0]));
  }
  /// Whether a task is the same for all runs of an ensemble, as noise is. Each member then computes
  /// it.
  bool is_shared_by_runs(const Task& task) const {
    const auto differs = [&](RegisterId id) { return differ_by_run_.contains(id); };
    return cut_.ensemble_size > 0 && cut_.pencils_per_slab == 1 &&
           std::ranges::none_of(task.reads, differs) && std::ranges::none_of(task.writes, differs);
  }
  std::set<RegisterId> find_differing_by_run() const {
    std::set<RegisterId> found;
    if (cut_.ensemble_size == 0) return found;
    for (RegisterId id = 0; id < circuit_.registers.size(); ++id) {
      if (has_runs(shape_of(id))) found.insert(id);
    }
    for (const optimizer::NamedField& field : circuit_.fields) {
      if (field.info.role == FieldRole::state)
        found.insert(field.planes.begin(), field.planes.end());
    }
    for (std::size_t before = 0; std::exchange(before, found.size()) != found.size();) {
      for (const optimizer::Phase& phase : circuit_.phases) {
        for (const auto& [to, from] : phase.buffer_swaps) found.insert({to, from});
        for (const Task& task : phase.tasks) {
          if (task.is_in_loop ||
              std::ranges::any_of(task.reads, [&](RegisterId id) { return found.contains(id); }))
            found.insert(task.writes.begin(), task.writes.end());
        }
      }
    }
    return found;
  }
  Regions on(std::size_t member, const Region& region) const {
    return all_on(member, region, cut_.fractions.size());
  }
  std::span<const double> fractions_in_slab(std::size_t first_member) const {
    return std::span(cut_.fractions).subspan(first_member, cut_.pencils_per_slab);
  }

  Granules granules_of(const Shape& shape) const {
    if (granules_.contains(shape)) return granules_.at(shape);
    return {shape.size() == 1 && !has_runs(shape) ? optimizer::max_lanes : 1,
            shape.size() == 2 ? optimizer::max_lanes : 1};
  }

  /// A launch can start within a vector of a single axis, but not within a block or a patch.
  Granules granules_of(const optimizer::Kernel& kernel) const {
    Granules granules = granules_of(kernel.domain);
    if (kernel.domain.size() == 1 && find_reduction(kernel) == nullptr && !pool_patch(kernel))
      return granules;
    for (std::size_t axis = 0; axis < granules.size(); ++axis)
      granules[axis] = std::lcm(granules[axis], region_granule(kernel, circuit_.target, axis));
    return granules;
  }

  /// If a shape has too few columns for pencils, the members of a slab divide its rows.
  Regions cut(const Shape& shape, const Granules& granules) const {
    const Region whole = Region::whole(shape);
    const bool has_pencils = cut_.pencils_per_slab > 1 && whole.columns.count > granules[1];
    if (!has_pencils && whole.rows.count <= granules[0]) return on(primary_, whole);
    const std::size_t axis = has_pencils ? 1 : 0;
    Regions regions;
    for (const AxisRange& rows : cut_range(whole.rows, slab_fractions_, granules[0])) {
      const Region slab{rows, whole.columns};
      for (const AxisRange& part :
           cut_range(slab.along(axis), fractions_in_slab(regions.size()), granules[axis]))
        regions.emplace_back(slab).along(axis) = part;
    }
    return regions;
  }

  Regions default_owners(RegisterId id) const {
    const Shape& shape = shape_of(id);
    return is_small(size_of(id)) && !has_runs(shape) ? on(primary_, Region::whole(shape))
                                                     : cut(shape, granules_of(shape));
  }

  /// Returns whether even one cell of the task reads all of a plane that is about as large as the
  /// largest that the task touches. A call needs gathering unless it is small, or divided by runs.
  bool needs_gathering(const Task& task) {
    double largest = 0;
    for (RegisterId id : task.reads) largest = std::max(largest, size_of(id));
    for (RegisterId id : task.writes) largest = std::max(largest, size_of(id));
    if (is_small(largest)) return false;
    if (task.kind == Task::call) return !has_runs(task);
    const Region whole = region_of(circuit_, task);
    const std::vector<RegionSet> read =
        footprints_.read(task, {{whole.rows.count / 2, 1}, {whole.columns.count / 2, 1}});
    for (std::size_t k = 0; k < read.size(); ++k) {
      const Region plane = Region::whole(shape_of(task.reads[k]));
      const bool is_shared =
          has_runs(circuit_.kernels[task.subject].domain) && !has_runs(shape_of(task.reads[k]));
      if (!is_shared && plane.rows.count > 1 && area_of(read[k]) == plane.area() &&
          2 * size_of(task.reads[k]) >= largest)
        return true;
    }
    return false;
  }

  /// Cuts a task. A small launch goes whole to the member that owns most of its input.
  Regions divide(const Task& task) {
    if (task.kind == Task::call)
      return has_runs(task) ? cut({cut_.ensemble_size}, {1, 1})
                            : on(primary_, region_of(circuit_, task));
    const optimizer::Kernel& kernel = circuit_.kernels[task.subject];
    const Region whole = Region::whole(kernel.domain);
    const std::vector<RegionSet> read = footprints_.read(task, whole);
    auto max_bytes = static_cast<double>(circuit_.target.buffer_bytes(kernel.domain));
    std::vector<double> owned_bytes(cut_.fractions.size());
    for (std::size_t k = 0; k < read.size(); ++k) {
      const RegisterId id = task.reads[k];
      max_bytes = std::max(max_bytes, bytes_of(circuit_, id, area_of(read[k])));
      const Regions owners = default_owners(id);
      for (std::size_t member = 0; member < owners.size(); ++member)
        owned_bytes[member] += bytes_of(circuit_, id, area_of(read[k] & set_of(owners[member])));
    }
    const std::int64_t divisible = cut_.pencils_per_slab > 1 ? whole.area() : whole.rows.count;
    if ((!is_small(max_bytes) || has_runs(kernel.domain)) && divisible > 1)
      return cut(kernel.domain, granules_of(kernel));
    const auto best = std::ranges::max_element(owned_bytes);
    return on(*best > owned_bytes[primary_] ? best - owned_bytes.begin() : primary_, whole);
  }

  /// Returns the region of a task's output that each member writes. If those are no regions of the
  /// plane, the primary member gets it all.
  Regions written_by(const Task& task, std::size_t output, Regions regions) const {
    for (Region& region : regions) {
      if (region.is_empty()) continue;
      const Written written = footprints_.written(task, region)[output];
      if (!written.view.empty()) return on(primary_, Region::whole(shape_of(task.writes[output])));
      region = written.region;
    }
    return regions;
  }

  const KernelCircuit& circuit_;
  const GridCut& cut_;
  std::size_t primary_;
  Footprints footprints_{circuit_, cut_.pencils_per_slab > 1};
  std::set<RegisterId> differ_by_run_ = find_differing_by_run();
  std::vector<double> slab_fractions_;
  double largest_ = 0;
  std::map<Shape, Granules> granules_;
};

}  // namespace

Layout lay_out_slabs(const KernelCircuit& circuit, const Members& members, const GridCut& cut) {
  return SlabCutter(circuit, members, cut).lay_out();
}

}  // namespace pinion::allocation
