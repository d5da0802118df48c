// Finds the names of a sequence's files that the order of their numbers would put out of time.
#pragma once

#include <string>
#include <vector>

namespace pinion::io {

/// Refuses names, in their sorted order, that have dates or times which sorting does not
/// understand.
void check_times_in(const std::vector<std::string>& names);

/// Refuses names that make two series with the same numbers, such as u0, u1, v0 and v1.
void check_for_one_series(const std::vector<std::string>& names);

}  // namespace pinion::io
