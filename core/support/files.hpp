#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

namespace pinion {

/// The whole of a file. Throws an InputError that names it.
std::string read_file(const std::filesystem::path& path,
                      std::size_t max_bytes = std::numeric_limits<std::size_t>::max());

/// The same for a model, a kernel or a config, which may have up to 64 MiB.
std::string read_text_file(const std::filesystem::path& path);

/// Owns an open file.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  // These return false after a failure, whose cause is in errno.
  bool reset(int number = -1);
  bool write(std::string_view bytes) const;

 private:
  int number_;
};

enum class Durability : std::uint8_t {
  cached,
  synced,  ///< It outlasts a loss of power.
};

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

  /// For a library or a program that opens the file itself.
  const std::filesystem::path& draft_path() const { return draft_.empty() ? path_ : draft_; }

  void append(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void commit(Durability durability = Durability::cached);

 private:
  void open_draft();

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  Descriptor file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// `pinion` in the folder that an XDG variable names, or else in that of the home folder. Empty if
/// there is no home.
std::filesystem::path user_folder(const char* variable, const char* in_home);

/// Makes a file's name outlast a loss of power, where the file system can.
void sync_folder_of(const std::filesystem::path& path);

/// Throws an Error with the cause that errno has.
[[noreturn]] void fail_to_write(const std::filesystem::path& path);

}  // namespace pinion
