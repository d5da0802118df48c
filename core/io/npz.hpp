// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <string>
#include <string_view>

namespace pinion::io {

bool is_zip(std::string_view bytes);

/// The `.npy` file of one array. The name may be empty if there is only one.
std::string extract_npy(std::string_view archive, const std::string& name);

}  // namespace pinion::io
