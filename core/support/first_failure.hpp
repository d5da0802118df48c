#pragma once

#include <exception>
#include <functional>

namespace pinion {

/// Keeps the first exception of several writes, so that one that fails does not prevent the others.
class FirstFailure {
 public:
  /// Returns whether the work succeeded.
  bool attempt(const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (...) {
      if (!first_) first_ = std::current_exception();
      return false;
    }
  }

  void throw_any() const {
    if (first_) std::rethrow_exception(first_);
  }

 private:
  std::exception_ptr first_;
};

}  // namespace pinion
