#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace pinion {

/// The whole of a file. Throws an InputError that names it.
std::string read_file(const std::filesystem::path& path);

/// A file that is complete or absent: it is written under another name, and renamed by `commit`.
/// A device or a pipe is written in place.
class AtomicFile {
 public:
  /// Throws an InputError if the path cannot be written.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Throws what the constructor would, and leaves nothing behind.
  static void check_writable(const std::filesystem::path& path);

  void append(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace pinion
