#pragma once

#include <stdexcept>

namespace pinion {

/// Every failure that Pinion reports.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in what the caller supplied: a model, an argument, a setting or a file.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace pinion
