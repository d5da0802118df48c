// Reads files, and writes them atomically.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

namespace pinion {

/// Returns a file's contents. On failure, throws an InputError that names the file.
std::string read_file(const std::filesystem::path& path,
                      std::size_t max_bytes = std::numeric_limits<std::size_t>::max());

/// Reads a model, a kernel or a config file in the same way, with a limit of 64 MiB.
std::string read_text_file(const std::filesystem::path& path);

/// Returns the same path for all names of a file that differ by links or dots. The file need not
/// exist.
std::filesystem::path resolved_path(const std::filesystem::path& path);

/// Numbers that change whenever a file is written or replaced. They are 0 for an absent file.
using FileVersion = std::array<std::int64_t, 4>;
FileVersion version_of_file(const std::filesystem::path& path);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  /// Whether the open file is still the one that has this name.
  bool is_at(const std::filesystem::path& path) const;

  // These return false after a failure, whose cause is in errno.
  bool reset(int number = -1);
  bool write(std::string_view bytes) const;

 private:
  int number_;
};

enum class Durability : std::uint8_t {
  cached,
  synced,  ///< The file is flushed to disk, and survives a loss of power.
};

/// A file that is either complete or absent: it is written under a temporary name, and renamed by
/// `commit`. A device or a pipe is written in place.
class AtomicFile {
 public:
  /// Throws an InputError if the path cannot be written.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Throws what the constructor would, and leaves nothing behind.
  static void check_writable(const std::filesystem::path& path);

  /// Returns the path being written until `commit`, for a library or program that opens it itself.
  const std::filesystem::path& temporary_path() const {
    return temporary_.empty() ? path_ : temporary_;
  }

  void append(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void commit(Durability durability = Durability::cached);

 private:
  void open_temporary();

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Descriptor file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Returns the folder `pinion` within the one that the XDG `variable` names, or else within
/// `in_home` under the home folder. The path is empty if there is no home folder either.
std::filesystem::path user_folder(const char* variable, const char* in_home);

/// Flushes a file's folder, so that its name survives a loss of power if the file system allows.
void sync_folder_of(const std::filesystem::path& path);

/// Throws an Error for a failed write to `path`, with the cause from errno.
[[noreturn]] void fail_to_write(const std::filesystem::path& path);

}  // namespace pinion
