// Reads an array of a store by the CF conventions: unpacked, and with its coordinates.
#pragma once

#include "core/io/variables/file_array.hpp"

namespace pinion::io {

/// Returns the path of the array that a user has named. If `name` is empty, that is the only array
/// which does not just serve others, as their coordinates, bounds or map projection. `noun` is what
/// a message calls an array.
std::string choose_variable(const ArrayStore& store, const std::string& name,
                            const std::string& noun);

std::unique_ptr<Variable> open_cf_variable(std::shared_ptr<const ArrayStore> store,
                                           const std::string& path);

}  // namespace pinion::io
