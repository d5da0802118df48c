#pragma once

#include <string_view>

namespace pinion {

/// Returns Pinion's version, as "major.minor.patch".
std::string_view version();

}  // namespace pinion
