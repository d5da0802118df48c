#include <pinion/version.hpp>

namespace pinion {

std::string_view version() { return PINION_VERSION; }

}  // namespace pinion
