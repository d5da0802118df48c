#include "opencl/device/signal_keeper.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace pinion::opencl {
namespace {

bool is_driver_handler(const struct sigaction& action) {
  Dl_info owner{};
  if (::dladdr(reinterpret_cast<void*>(action.sa_handler), &owner) == 0) return false;
  const std::string library = std::filesystem::path(owner.dli_fname).filename();
  return library.starts_with("libpocl") || library.starts_with("libLLVM") ||
         library.starts_with("libclang") || library.starts_with("libintelocl");
}

}  // namespace

SignalKeeper::SignalKeeper() {
  for (int signal = 1; signal < std::ssize(actions_); ++signal)
    ::sigaction(signal, nullptr, &actions_[signal]);
  ::sigaltstack(nullptr, &stack_);
}

SignalKeeper::~SignalKeeper() {
  for (int signal = 1; signal < std::ssize(actions_); ++signal) {
    struct sigaction now {};
    ::sigaction(signal, nullptr, &now);
    // If the saved handler is also the driver's, a keeper on another thread has saved the host's.
    if (now.sa_handler != actions_[signal].sa_handler && is_driver_handler(now) &&
        !is_driver_handler(actions_[signal]))
      ::sigaction(signal, &actions_[signal], nullptr);
  }
  ::sigaltstack(&stack_, nullptr);
}

}  // namespace pinion::opencl
