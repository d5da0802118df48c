#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace pinion {

/// The base class of every failure that Pinion reports.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in what the caller supplied: a model, an argument, a setting or a file.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A loop without a count has passed `max-iterations`.
class EndlessLoop : public Error {
 public:
  using Error::Error;
};

/// A worker could not be reached, refused this program, or went silent.
class WorkerLost : public Error {
 public:
  WorkerLost(const std::string& message, std::string worker)
      : Error(message), worker_(std::move(worker)) {}

  /// Returns the worker's address, as the user wrote it.
  const std::string& worker() const { return worker_; }

 private:
  std::string worker_;
};

}  // namespace pinion
