#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/support/files.hpp"

namespace pinion::io {

/// A file or a pipe, read from start to end.
class InputStream {
 public:
  /// "-" is standard input. Throws an InputError if it cannot be opened.
  explicit InputStream(const std::string& path);
  /// Reads from a copy of an open descriptor.
  explicit InputStream(int descriptor);

  /// Returns how many bytes it got, which is fewer than asked for only at the end.
  std::size_t read(std::span<std::byte> into);
  /// Up to `count` bytes. Memory grows with what arrives, and not with what is asked for.
  std::string take(std::size_t count);
  /// The same, until `bytes` has so many.
  void append_to(std::string& bytes, std::size_t count);
  void skip(std::size_t count);

  /// Nothing for a pipe.
  std::optional<std::int64_t> file_size() const;
  /// From any thread: makes this and every later `read` throw.
  void interrupt() { is_interrupted_ = true; }

 private:
  Descriptor file_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace pinion::io
