#include "core/support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "core/support/messages.hpp"

namespace pinion {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

/// Locks and empties an open file. Returns false unless this is its only writer, it is still the
/// file at `path`, it has no other links, and this user owns it.
bool lock_and_truncate(const Descriptor& file, const fs::path& path) {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  struct stat opened {};
  return file.is_open() && ::fcntl(file.get(), F_OFD_SETLK, &whole) == 0 && file.is_at(path) &&
         ::fstat(file.get(), &opened) == 0 && opened.st_nlink == 1 &&
         opened.st_uid == ::geteuid() && ::ftruncate(file.get(), 0) == 0;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string contents;
  std::array<char, 1 << 16> block{};
  while (file.is_open()) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count == 0) return contents;
    if (count < 0 && errno != EINTR) break;
    if (count > 0) contents.append(block.data(), count);
    if (contents.size() > max_bytes)
      reject("cannot read {}: it is larger than the limit of {}", path.string(),
             format_bytes(static_cast<double>(max_bytes)));
  }
  reject("cannot read {}: {}", path.string(), last_error());
}

std::string read_text_file(const fs::path& path) { return read_file(path, 64 << 20); }

fs::path resolved_path(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path).lexically_normal() : resolved;
}

FileVersion version_of_file(const fs::path& path) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0) return {};
  return {static_cast<std::int64_t>(facts.st_ino), facts.st_size, facts.st_ctim.tv_sec,
          facts.st_ctim.tv_nsec};
}

bool Descriptor::is_at(const fs::path& path) const {
  struct stat opened {};
  struct stat named {};
  return ::fstat(number_, &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

bool Descriptor::reset(int number) {
  const int old = std::exchange(number_, number);
  return old < 0 || ::close(old) == 0;
}

bool Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) reject("cannot write a file whose name is empty");
  std::error_code error;
  const fs::file_status existing = fs::status(path_, error);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    file_.reset(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (error == std::errc::filename_too_long) {
    errno = ENAMETOOLONG;
  } else if (!fs::exists(existing) || ::access(path_.c_str(), W_OK) == 0) {
    // Through a link, the file that it points to is the one to replace.
    target_ = fs::exists(existing) ? fs::canonical(path_) : path_;
    open_temporary();
  }
  if (!file_.is_open()) reject("cannot write {}: {}", path_.string(), last_error());
}

/// The temporary name is derived from the target's, so that a file left by a killed process is
/// reused. If another process holds that file, a random name is used.
void AtomicFile::open_temporary() {
  const auto open_as = [&](std::size_t number, int flags) {
    temporary_ = target_.parent_path() /
                 fmt::format(".pinion-{:08x}.part", static_cast<std::uint32_t>(number));
    file_.reset(::open(temporary_.c_str(),
                       O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | flags,
                       0666));
  };
  open_as(hash_value(target_.filename()), 0);
  if (!lock_and_truncate(file_, temporary_)) open_as(std::random_device{}(), O_EXCL);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::check_writable(const fs::path& path) {
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) const AtomicFile trial(path);
}

void AtomicFile::append(std::string_view bytes) {
  if (!file_.write(bytes)) fail_to_write(path_);
}

void AtomicFile::overwrite_start(std::string_view bytes) {
  const Descriptor again(::open(temporary_path().c_str(), O_WRONLY | O_CLOEXEC));
  if (!again.is_open() || ::pwrite(again.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    fail_to_write(path_);
}

void AtomicFile::commit(Durability durability) {
  const bool syncs = durability == Durability::synced && !temporary_.empty();
  // Some file systems report a failed write only on closing. A duplicate descriptor is closed, so
  // that the lock is kept.
  if ((syncs && ::fsync(file_.get()) != 0) || !Descriptor(::dup(file_.get())).reset())
    fail_to_write(path_);
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0)
    fail_to_write(path_);
  temporary_.clear();
  file_.reset();
  if (syncs) sync_folder_of(target_);
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.append(bytes);
  file.commit();
}

std::filesystem::path user_folder(const char* variable, const char* in_home) {
  const auto path_in = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (path_in(variable).is_absolute()) return path_in(variable) / "pinion";
  return path_in("HOME").empty() ? "" : path_in("HOME") / in_home / "pinion";
}

void sync_folder_of(const fs::path& path) {
  const Descriptor folder(::open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  ::fsync(folder.get());
}

void fail_to_write(const fs::path& path) {
  throw Error(fmt::format("cannot write {}: {}", path.string(), last_error()));
}

}  // namespace pinion
