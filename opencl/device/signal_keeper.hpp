#pragma once

#include <array>
#include <csignal>

namespace pinion::opencl {

/// Undoes, when it ends, what a driver did to signal handling meanwhile. PoCL and its LLVM take
/// over a dozen signals, at the first query or build. What the host itself changes is left alone.
class SignalKeeper {
 public:
  SignalKeeper();
  ~SignalKeeper();
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;

 private:
  /// For the standard signals. Real-time ones follow them.
  std::array<struct sigaction, 32> actions_{};
  stack_t stack_{};
};

}  // namespace pinion::opencl
