// Files that each have some of a variable's times, as one variable.
#pragma once

#include "core/io/reading/stacks.hpp"

namespace pinion::io {

/// Joins files in the order of their times, and keeps one of them open. A file's time is a
/// coordinate of its first axis, or a scalar one. Returns null if the first file has none. `clock`
/// is a further name that the time may have.
std::unique_ptr<Variable> join_in_time(const std::vector<std::filesystem::path>& files,
                                       FileOpener open_file, const std::string& clock);

}  // namespace pinion::io
