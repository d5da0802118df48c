#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/support/files.hpp"

namespace pinion::io {

/// Reads a file or a pipe from start to end.
class InputStream {
 public:
  /// Opens a path, or standard input for "-". Throws an InputError if it cannot be opened.
  explicit InputStream(const std::string& path);
  /// Reads from a copy of an open descriptor.
  explicit InputStream(int descriptor);

  /// Fills a buffer, and returns the number of bytes read. That is less than its size only at the
  /// end of the stream.
  std::size_t read(std::span<std::byte> into);
  /// Reads up to `count` bytes. Memory grows only as bytes arrive, so `count` may be huge.
  std::string take(std::size_t count);
  /// Reads like `take`, but appends to `bytes` until its size is `count`.
  void append_to(std::string& bytes, std::size_t count);
  void skip(std::size_t count);

  /// Returns the size of a regular file, and nothing for a pipe.
  std::optional<std::int64_t> file_size() const;
  /// Makes a waiting `read`, and every later one, throw. Any thread may call it.
  void interrupt() { is_interrupted_ = true; }

 private:
  Descriptor file_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace pinion::io
