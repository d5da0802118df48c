#pragma once

#include <filesystem>

#include "core/io/base/buffer.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

/// Reads a regular file at any position. Every failure is an InputError.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  int descriptor() const { return file_.get(); }
  std::uint64_t size() const { return size_; }
  /// Throws unless the file has `count` bytes from `offset` on.
  void expect(std::uint64_t offset, std::uint64_t count) const;
  Buffer read(std::uint64_t offset, std::uint64_t count) const;

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace pinion::io
