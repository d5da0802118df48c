#include "allocation/partition/region_set.hpp"

namespace pinion::allocation {
namespace {

std::optional<AxisRange> enclose(const PositionSet& set, const Shape& shape, std::size_t axis) {
  const std::int64_t period = optimizer::period_of(shape, axis);
  const std::vector<AxisRange> runs = runs_of(set);
  AxisRange shortest{runs.front().first, runs.back().end() - runs.front().first};
  for (std::size_t k = 1; k < runs.size(); ++k) {
    const AxisRange wrapped{runs[k].first, runs[k - 1].end() + period - runs[k].first};
    if (wrapped.count < shortest.count) shortest = wrapped;
  }
  if (optimizer::is_last_axis(shape, axis)) {
    // A vector is read from its first lane on, even if that one is not needed.
    constexpr std::int64_t lanes = optimizer::max_lanes;
    const std::int64_t first = shortest.first / lanes * lanes - lanes;
    shortest = {floor_mod(first, period), round_up(shortest.end(), lanes) - first};
  }
  return shortest.count < period ? std::optional(shortest) : std::nullopt;
}

}  // namespace

PositionSet set_of(const AxisRange& range) {
  return PositionSet(PositionRun(range.first, range.end()));
}

std::vector<AxisRange> runs_of(const PositionSet& set) {
  std::vector<AxisRange> runs;
  for (const PositionRun& run : set) runs.push_back({run.lower(), run.upper() - run.lower()});
  return runs;
}

RegionSet set_of(const Region& region) {
  return product_of(set_of(region.rows), set_of(region.columns));
}

RegionSet product_of(const PositionSet& rows, const PositionSet& columns) {
  RegionSet product;
  for (const PositionRun& run : rows) product.add({run, columns});
  return product;
}

std::vector<Region> regions_of(const RegionSet& set) {
  std::vector<Region> regions;
  for (const auto& [rows, columns] : set) {
    for (const AxisRange& run : runs_of(columns))
      regions.push_back({{rows.lower(), rows.upper() - rows.lower()}, run});
  }
  return regions;
}

std::int64_t area_of(const RegionSet& set) {
  std::int64_t area = 0;
  for (const Region& region : regions_of(set)) area += region.area();
  return area;
}

optimizer::LocalRanges enclose(const RegionSet& set, const Shape& shape) {
  if (set.empty()) return {AxisRange{}, std::nullopt};
  PositionSet columns;
  for (const auto& segment : set) columns += segment.second;
  return {enclose(rows_of(set), shape, 0), enclose(columns, shape, 1)};
}

PositionSet rows_of(const RegionSet& set) {
  PositionSet rows;
  for (const auto& segment : set) rows += segment.first;
  return rows;
}

}  // namespace pinion::allocation
