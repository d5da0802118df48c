#pragma once

#include "core/support/files.hpp"

namespace pinion::io {

/// A folder that is either complete or absent: it is filled under a temporary name, and `commit`
/// puts it in place of any folder that is there.
class AtomicFolder {
 public:
  /// Throws an InputError if the path cannot be written.
  explicit AtomicFolder(std::filesystem::path path);
  ~AtomicFolder();
  AtomicFolder(const AtomicFolder&) = delete;
  AtomicFolder& operator=(const AtomicFolder&) = delete;

  /// Writes a file within the folder, and makes the folders that lead to it.
  void write(const std::filesystem::path& name, std::string_view bytes);
  /// Deletes a file or a folder within the folder.
  void remove(const std::filesystem::path& name);
  void commit(Durability durability);

 private:
  bool take_temporary(std::size_t number);
  void exchange_with_target();

  std::filesystem::path path_;
  /// Through a link, the folder that it points to is the one to replace.
  std::filesystem::path target_ = resolved_path(path_);
  std::filesystem::path temporary_;
  Descriptor folder_;
};

}  // namespace pinion::io
