#include "core/support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/support/messages.hpp"

namespace pinion {

FileLock::FileLock(const std::filesystem::path& path, IfTaken if_taken) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) return;
  const std::filesystem::path target = resolved_path(path);
  lock_path_ = target.parent_path() / fmt::format(".{}.lock", target.filename().string());
  // The last holder deletes the lock's file, so a lock counts only if its file is still in place.
  while (true) {
    file_.reset(::open(lock_path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (!file_.is_open()) return;
    if (::flock(file_.get(), LOCK_EX | (if_taken == refuse ? LOCK_NB : 0)) == 0) {
      if (file_.is_at(lock_path_)) return;
    } else if (errno == EWOULDBLOCK) {
      reject("cannot write {}: another run is writing it", path.string());
    } else if (errno != EINTR) {
      return;
    }
  }
}

FileLock::~FileLock() {
  if (file_.is_open()) ::unlink(lock_path_.c_str());
}

}  // namespace pinion
