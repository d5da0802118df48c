#pragma once

#include <deque>

#include "actors/base/protocol.hpp"

namespace pinion::actors {

/// The frames of a sensor that have been read ahead, until they go to its rings on the device.
class FrameQueue {
 public:
  void push(const FrameRun& run);
  /// Takes the next `count` frames, which are for the times from `time` on, and adds their writes
  /// to `batch`. They must fit in the rings.
  void write(std::int64_t count, std::int64_t time, const optimizer::Port& port,
             const optimizer::KernelCircuit& circuit, Batch& batch);

 private:
  /// For each plane, its elements in one frame after another.
  std::vector<std::deque<double>> planes_;
};

}  // namespace pinion::actors
