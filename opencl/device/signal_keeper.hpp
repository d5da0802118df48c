#pragma once

#include <array>
#include <csignal>

namespace pinion::opencl {

/// Restores, on destruction, the signal handlers that a driver replaced during its lifetime. PoCL
/// and its LLVM take over a dozen signals, at the first query or build. Handlers that the host
/// program installs meanwhile are left alone.
class SignalKeeper {
 public:
  SignalKeeper();
  ~SignalKeeper();
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;

 private:
  /// The saved actions of the standard signals. Real-time signals, from 32 on, are not saved.
  std::array<struct sigaction, 32> actions_{};
  stack_t stack_{};
};

}  // namespace pinion::opencl
