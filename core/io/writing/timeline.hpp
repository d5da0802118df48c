#pragma once

#include "core/io/writing/output.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

/// The moments of a field's frames. A long series keeps them in a file that has no name, beside its
/// output, so that memory use stays bounded.
class Timeline {
 public:
  /// A moment in a file: its step as a 64-bit integer, then each value of the clock as a double.
  static std::string encoded(const Moment& moment, std::int64_t clock_values);
  static Moment decoded(std::string_view bytes);
  static std::int64_t encoded_bytes(std::int64_t clock_values) { return 8 * (1 + clock_values); }

  explicit Timeline(const Output& output)
      : beside_(output.destination.path), clock_values_(output.clock_values()) {}

  /// Any value of the clock that the moment lacks becomes NaN.
  void append(const Moment& moment);

  std::int64_t size() const { return size_; }
  std::int64_t clock_values() const { return clock_values_; }
  Moment at(std::int64_t frame) const;
  std::int64_t step(std::int64_t frame) const;
  double clock(std::int64_t frame, std::int64_t member = 0) const;

 private:
  std::string_view bytes_of(std::int64_t frame) const;

  std::filesystem::path beside_;
  std::int64_t clock_values_;
  std::int64_t size_ = 0;
  /// The file has whole blocks of moments, and the later ones are in `latest_`.
  Descriptor file_;
  std::string latest_;
  mutable std::string block_;
  mutable std::int64_t block_number_ = -1;
};

}  // namespace pinion::io
