#include "opencl/generator/launch_shape.hpp"

#include "opencl/generator/code.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::opencl {

std::string entry_point(const optimizer::Kernel& kernel) {
  // The number at the end keeps it unique, however much of the name is lost.
  const std::size_t number = kernel.name.rfind('_');
  return "run_" + to_identifier(kernel.name.substr(0, number)) + kernel.name.substr(number);
}

std::string function_name(const optimizer::Kernel& kernel) {
  return "tile_of_" + entry_point(kernel);
}

std::int64_t group_size(const optimizer::Kernel& kernel) {
  return element_count(kernel.tile.items);
}

std::int64_t group_count(const optimizer::Kernel& kernel, const optimizer::Region& region) {
  return element_count(
      optimizer::tile_counts(region.within(kernel.domain).counts, kernel.tile.owned));
}

}  // namespace pinion::opencl
