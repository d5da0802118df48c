#include "allocation/plan.hpp"

namespace pinion::allocation {

void Binding::rotate(const std::vector<optimizer::BufferSwap>& rotation) {
  moving_.clear();
  for (const optimizer::BufferSwap& move : rotation) moving_.push_back(buffer_of_[move.from]);
  for (std::size_t k = 0; k < rotation.size(); ++k) buffer_of_[rotation[k].to] = moving_[k];
}

}  // namespace pinion::allocation
