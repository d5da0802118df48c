#pragma once

#include <pinion/checkpoint.hpp>

#include "core/io/hdf5/hdf5_writer.hpp"

namespace pinion::io {

/// Writes a checkpoint's file in two steps. Only the constructor reads the fields' values, so the
/// simulation can go on during `commit`.
class UncommittedCheckpoint {
 public:
  UncommittedCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

  /// Adds the checksum, syncs the file, and puts it in place of any earlier one.
  void commit();

 private:
  void add(const Checkpoint::Entry& entry);

  Hdf5Writer file_;
};

/// Reads only the time and the notes of a checkpoint, without testing its checksum. Returns nothing
/// if the path has no checkpoint.
std::optional<Checkpoint> peek_at_checkpoint(const std::filesystem::path& path);

}  // namespace pinion::io
