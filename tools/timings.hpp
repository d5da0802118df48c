// The files that `pinion-sweep` writes and `pinion-fit` reads. They are valid only for the release
// that wrote them.
#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/string.hpp>
#include <string>

namespace pinion::tools {

/// The time of one kernel in one tile.
struct Timing {
  /// The model's name and size, and the kernel's number among that model's.
  std::string model{};
  int kernel = 0;
  /// A serialised plan that has nothing but the kernel and its target.
  std::string plan{};
  double seconds = 0;
  /// What the driver's compiler reports, or 0.
  double registers = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(model, kernel, plan, seconds, registers);
  }
};

}  // namespace pinion::tools
