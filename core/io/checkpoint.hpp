#pragma once

#include <pinion/checkpoint.hpp>

#include "core/io/hdf5.hpp"

namespace pinion::io {

/// A checkpoint's file in two steps, of which only the first needs the values.
class CheckpointDraft {
 public:
  CheckpointDraft(const std::filesystem::path& path, const Checkpoint& checkpoint);

  /// Adds the checksum, syncs, and replaces the file that was there.
  void commit();

 private:
  void add(const Checkpoint::Entry& entry, Precision precision);

  Hdf5Writer file_;
};

}  // namespace pinion::io
