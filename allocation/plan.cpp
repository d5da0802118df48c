#include "allocation/plan.hpp"

#include <numeric>

#include "core/fields/encoding.hpp"

namespace pinion::allocation {

std::int64_t Plan::device_bytes() const {
  std::int64_t total = std::accumulate(buffer_bytes.begin(), buffer_bytes.end(), std::int64_t{0});
  for (const optimizer::Channel& channel : circuit.channels)
    total +=
        static_cast<std::int64_t>(channel.slots * encoded_bytes(channel.type, channel.encoding));
  return total;
}

void Binding::rotate(const std::vector<optimizer::BufferSwap>& rotation) {
  moving_.clear();
  for (const optimizer::BufferSwap& move : rotation) moving_.push_back(buffer_of_[move.from]);
  for (std::size_t k = 0; k < rotation.size(); ++k) buffer_of_[rotation[k].to] = moving_[k];
}

}  // namespace pinion::allocation
