// Keeps the module's waits from hanging: on the GIL, at the interpreter's exit, and after a fork.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <memory>
#include <pinion/error.hpp>
#include <pinion/future.hpp>

namespace pinion::python {

namespace nb = nanobind;

/// Releases the GIL for its lifetime. Unlike nanobind's guard, it does not abort the process if the
/// interpreter has begun to exit meanwhile.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* state_;
};

using Released = nb::call_guard<WithoutGil>;

/// Whether this process is a fork of the one that first called `check_not_forked`.
bool is_forked();
/// Throws in such a process, which has its parent's objects but none of their threads.
void check_not_forked();

/// Holds an object whose destructor may wait for other threads. It is destroyed without the GIL,
/// and in a forked process never. The caller of each method must hold the GIL.
template <class T>
class Waiting {
 public:
  explicit Waiting(std::shared_ptr<T> held) : held_(std::move(held)) {}
  explicit Waiting(T held) : Waiting(std::make_shared<T>(std::move(held))) {}
  Waiting(Waiting&&) noexcept = default;
  ~Waiting() { close(); }

  /// Returns a pointer that keeps the object alive while the GIL is released.
  std::shared_ptr<T> get() const {
    check_not_forked();
    if (!held_) throw Error("the simulation has been closed");
    return held_;
  }
  void close() {
    std::shared_ptr<T> last = std::move(held_);
    if (!last) return;
    if (is_forked()) {
      new std::shared_ptr<T>(std::move(last));
      return;
    }
    const WithoutGil released;
    last.reset();
  }

 private:
  std::shared_ptr<T> held_;
};

/// Waits for a future without the GIL, and returns whether it is ready.
template <class T>
bool wait_for(const Future<T>& future, double seconds) {
  check_not_forked();
  const WithoutGil released;
  detail::prepare_to_wait([&] { return future.is_ready(); });
  return future.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
}

/// Returns a future's result, or raises what a signal's handler does while it waits.
template <class T>
T get_interruptibly(Future<T> future) {
  while (!wait_for(future, 0.04)) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  return future.get();
}

}  // namespace pinion::python
