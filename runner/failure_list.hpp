#pragma once

#include <pinion/runner.hpp>

namespace pinion::runner {

/// Collects the exceptions of a run, so that whatever can still be written after one is written.
class FailureList {
 public:
  /// Calls `work`, and keeps its exception unless that repeats the message of the previous one.
  void attempt(const std::function<void()>& work);

  bool is_empty() const { return causes_.empty(); }
  /// Throws a `Runner::Failure` with all the exceptions, if there are any.
  void throw_any() const;

 private:
  void add_current(std::string message);

  std::vector<std::exception_ptr> causes_;
  std::vector<std::string> messages_;
};

}  // namespace pinion::runner
