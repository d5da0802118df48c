#include "core/io/writing/atomic_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

int open_folder_itself(const std::filesystem::path& path) {
  return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/// Returns false only if another process has the lock. Some file systems have no locks on folders.
bool lock_folder(const Descriptor& folder) {
  return ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::filesystem::path temporary_folder_beside(const std::filesystem::path& target,
                                              std::size_t number) {
  return target.parent_path() /
         fmt::format(".pinion-{:08x}.part", static_cast<std::uint32_t>(number));
}

}  // namespace

/// The temporary name is derived from the target's, so that a folder left by a killed process is
/// reused. If another process holds that folder, a random name is used.
AtomicFolder::AtomicFolder(std::filesystem::path path) : path_(std::move(path)) {
  const bool may_replace = ::access(target_.c_str(), W_OK) == 0 || errno == ENOENT;
  if (!may_replace ||
      !(take_temporary(hash_value(target_.filename())) || take_temporary(std::random_device{}())))
    reject("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

/// Makes or empties a folder. Returns false unless this is its only writer, and this user owns it.
bool AtomicFolder::take_temporary(std::size_t number) {
  const std::filesystem::path name = temporary_folder_beside(target_, number);
  const bool is_new = ::mkdir(name.c_str(), 0777) == 0;
  if (!is_new && errno != EEXIST) return false;
  folder_.reset(open_folder_itself(name));
  struct stat facts {};
  const bool is_own =
      is_new || (::flock(folder_.get(), LOCK_EX | LOCK_NB) == 0 &&
                 ::fstat(folder_.get(), &facts) == 0 && facts.st_uid == ::geteuid());
  if (!is_own || !folder_.is_open() || !lock_folder(folder_) || !folder_.is_at(name)) return false;
  std::error_code error;
  for (const std::filesystem::path& left : std::filesystem::directory_iterator(name, error)) {
    std::filesystem::remove_all(left, error);
    if (error) return false;
  }
  temporary_ = name;
  return true;
}

AtomicFolder::~AtomicFolder() {
  std::error_code ignored;
  if (!temporary_.empty()) std::filesystem::remove_all(temporary_, ignored);
}

void AtomicFolder::write(const std::filesystem::path& name, std::string_view bytes) {
  std::filesystem::path parent;
  for (const std::filesystem::path& part : name.parent_path()) {
    parent /= part;
    if (::mkdirat(folder_.get(), parent.c_str(), 0777) != 0 && errno != EEXIST)
      fail_to_write(path_);
  }
  Descriptor file(
      ::openat(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.is_open() || !file.write(bytes) || !file.reset()) fail_to_write(path_);
}

void AtomicFolder::remove(const std::filesystem::path& name) {
  std::error_code error;
  std::filesystem::remove_all(temporary_ / name, error);
  errno = error.value();
  if (error) fail_to_write(path_);
}

/// Leaves the old folder at `temporary_`.
void AtomicFolder::exchange_with_target() {
  if (::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0)
    return;
  // Network file systems cannot exchange names, so there the folder is absent for a moment.
  const std::filesystem::path aside = temporary_folder_beside(target_, std::random_device{}());
  if (errno != EINVAL || std::rename(target_.c_str(), aside.c_str()) != 0) fail_to_write(path_);
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    const int cause = errno;
    std::rename(aside.c_str(), target_.c_str());
    errno = cause;
    fail_to_write(path_);
  }
  temporary_ = aside;
}

void AtomicFolder::commit(Durability durability) {
  const bool syncs = durability == Durability::synced;
  if (syncs && ::syncfs(folder_.get()) != 0) fail_to_write(path_);
  // The old folder is about to get the temporary name, which no other process may take meanwhile.
  const Descriptor old(open_folder_itself(target_));
  if (old.is_open()) {
    lock_folder(old);
    exchange_with_target();
  } else if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_to_write(path_);
  }
  if (syncs) sync_folder_of(target_);
  std::error_code ignored;
  if (old.is_open()) std::filesystem::remove_all(temporary_, ignored);
  temporary_.clear();
  folder_.reset();
}

}  // namespace pinion::io
