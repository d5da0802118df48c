// Keeps the dimension scales of an HDF5 file consistent when a dataset is replaced.
#pragma once

#include <cstdint>
#include <string>

namespace pinion::io {

/// The attribute that marks a scale as Pinion's own, which is deleted with its last dataset.
inline constexpr const char* own_scale_mark = "written_by";

/// Frees the name of a dataset in an open file, if there is one. The dataset is deleted, unless it
/// is a scale of others: then it gets another name, so that they keep their coordinates.
void free_name_of_dataset(std::int64_t file, const std::string& dataset);

}  // namespace pinion::io
