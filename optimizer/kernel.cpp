#include "optimizer/kernel.hpp"

#include <fmt/format.h>

namespace pinion::optimizer {

std::string to_string(const Tile& tile) {
  std::string text = fmt::format("{} {}", tile.streams ? "streaming tiles" : "tiles",
                                 pinion::to_string(tile.owned));
  if (!tile.items.empty()) {
    text += fmt::format(", {} work-items of {} cells", pinion::to_string(tile.items),
                        pinion::to_string(tile.cells));
  }
  return tile.shuffles ? text + ", shuffles" : text;
}

}  // namespace pinion::optimizer
