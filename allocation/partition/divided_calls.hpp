// Calls that compute each row of their results from the same row of their operands, such as the
// transforms and sweeps of an ensemble. A device makes such a call on the rows that it stores.
#pragma once

#include <optional>

#include "core/ir/call.hpp"
#include "optimizer/kernel/region.hpp"

namespace pinion::allocation {

/// Returns nothing unless the call is of that kind. Otherwise it says of each operand whether its
/// rows go with those of the results. Every row needs all of the other operands.
std::optional<std::vector<bool>> operands_with_rows(const ir::Call& call);

/// Returns such a call for a range of its rows, which are all that those operands and its results
/// have.
ir::Call for_rows(ir::Call call, const optimizer::AxisRange& range);

}  // namespace pinion::allocation
