// Finds the files of a sequence, which is a folder or a pattern, and puts them in order.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pinion::io {

/// Whether a file's name has wildcards, or a place for a number such as `%04d` or `{step}`.
bool is_pattern(const std::string& name);

/// Returns the files in a folder, or those that a pattern matches, by the alphabet.
std::vector<std::filesystem::path> files_matching(const std::filesystem::path& pattern);

/// Returns the files of a sequence, by the alphabet. Throws if there are none.
std::vector<std::filesystem::path> find_sequence(const std::filesystem::path& pattern);

/// Returns the files of a sequence, in the order of the numbers in their names. Throws if there are
/// none, or if their order is not clear.
std::vector<std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

}  // namespace pinion::io
