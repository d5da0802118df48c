#pragma once

#include <string_view>

namespace pinion {

/// The release, as "major.minor.patch".
std::string_view version();

}  // namespace pinion
