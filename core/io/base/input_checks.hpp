// The checks that the readers of several formats share.
#pragma once

#include <string>
#include <vector>

namespace pinion::io {

/// Picks one of a file's parts: `wanted`, or the only one of `names` if `wanted` is empty. Throws
/// if there is no such part; `noun` is what the message calls a part.
std::string choose_part(const std::string& wanted, const std::vector<std::string>& names,
                        const std::string& noun);

/// Refuses to load data that would take more than half of the host's memory.
void check_memory_for(double bytes);

}  // namespace pinion::io
