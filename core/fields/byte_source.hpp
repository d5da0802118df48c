#pragma once

#include <span>

#include "core/fields/box.hpp"

namespace pinion {

/// The bytes of an array in C order, which are either in memory or read a part at a time.
class ByteSource {
 public:
  using Read = std::function<void(std::int64_t offset, std::span<std::byte> into)>;

  /// It does not own the memory.
  template <std::convertible_to<std::span<const std::byte>> Bytes>
  ByteSource(const Bytes& bytes)  // NOLINT(google-explicit-constructor)
      : memory_(bytes), size_(std::ssize(memory_)) {}
  ByteSource(std::int64_t size, Read read) : size_(size), read_(std::move(read)) {}
  /// Reads an array by boxes. Throws an InputError if a cell turns out to have another size.
  ByteSource(Shape shape, std::int64_t cell_bytes, BoxReader read);

  std::int64_t size() const { return size_; }
  bool is_in_memory() const { return !read_; }
  ByteSource slice(std::int64_t offset, std::int64_t count) const;

  /// Returns some of the bytes, which it reads into `buffer` unless they are in memory.
  std::span<const std::byte> part(std::int64_t offset, std::int64_t count,
                                  std::vector<std::byte>& buffer) const;
  /// Visits all bytes in order, at most `part_bytes` at a time unless they are in memory.
  void for_each_part(const std::function<void(std::span<const std::byte>)>& visit) const;

 private:
  std::span<const std::byte> memory_;
  std::int64_t size_;
  Read read_;
};

}  // namespace pinion
