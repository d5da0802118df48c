// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <string>
#include <string_view>

namespace pinion::io {

bool is_zip(std::string_view bytes);

/// Returns the `.npy` file of the named array. The name may be empty if the archive has only one.
std::string extract_npy(std::string_view archive, const std::string& name);

}  // namespace pinion::io
