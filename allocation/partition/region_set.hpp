// Sets of positions on one axis, and of cells in rows and columns.
#pragma once

#include <boost/icl/interval_map.hpp>
#include <boost/icl/interval_set.hpp>

#include "optimizer/kernel/region.hpp"

namespace pinion::allocation {

using optimizer::AxisRange;
using optimizer::Region;

using PositionRun = boost::icl::right_open_interval<std::int64_t>;
using PositionSet = boost::icl::interval_set<std::int64_t, std::less, PositionRun>;
/// Maps rows to the columns that the set has in them.
using RegionSet =
    boost::icl::interval_map<std::int64_t, PositionSet, boost::icl::partial_absorber, std::less,
                             boost::icl::inplace_plus, boost::icl::inter_section, PositionRun>;

PositionSet set_of(const AxisRange& range);
std::vector<AxisRange> runs_of(const PositionSet& set);

RegionSet set_of(const Region& region);
/// Returns the set of all cells that are in one of the rows and one of the columns.
RegionSet product_of(const PositionSet& rows, const PositionSet& columns);
std::vector<Region> regions_of(const RegionSet& set);
std::int64_t area_of(const RegionSet& set);

/// Returns the shortest ranges that contain the set. They may wrap round the plane's ends.
optimizer::LocalRanges enclose(const RegionSet& set, const Shape& shape);
/// Returns the rows in which the set has any cell.
PositionSet rows_of(const RegionSet& set);

}  // namespace pinion::allocation
