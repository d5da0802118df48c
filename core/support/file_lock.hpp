#pragma once

#include "core/support/files.hpp"

namespace pinion {

/// Keeps other processes that take the same lock from writing a file. The lock is on a hidden file
/// beside it, because the file itself is replaced by renaming. Where the file system has no locks,
/// it does nothing.
class FileLock {
 public:
  /// What to do if another process has the lock. `refuse` throws an InputError.
  enum IfTaken : std::uint8_t { wait, refuse };

  FileLock(const std::filesystem::path& path, IfTaken if_taken);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  std::filesystem::path lock_path_;
  Descriptor file_;
};

}  // namespace pinion
