// Writes fields to files, for one time or as a series of times.
#pragma once

#include <map>
#include <set>

#include "core/io/writing/output.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

namespace writing {
class SharedFile;
}

/// Writes one file, or one field of a file, that has a leading time axis.
class Series {
 public:
  virtual ~Series() = default;

  /// If the output has an interval, only the last frame may be at a step that is no multiple of it.
  virtual void append(const Frame& frame, const Moment& moment) = 0;
  /// Completes the series. If this is never called, its file does not appear.
  virtual void finish() = 0;
};

/// Throws an InputError if the path cannot be written. It leaves nothing behind.
void check_writable(const Destination& destination);

/// Whether a file that another program has written during this run keeps its data.
bool can_keep_data_of(const Destination& destination);

/// Writes the files of several outputs. A file that holds several fields appears only at `commit`.
class Saver {
 public:
  explicit Saver(Durability durability);
  ~Saver();
  Saver(const Saver&) = delete;
  Saver& operator=(const Saver&) = delete;

  /// Makes the outputs to a file keep its other fields, as one that names a dataset does.
  void keep_datasets_of(const std::filesystem::path& path) { kept_.insert(resolved_path(path)); }
  /// Does the same only if another process changes the file from now on.
  void keep_new_datasets_of(const std::filesystem::path& path) {
    versions_[resolved_path(path)] = version_of_file(path);
  }

  /// Takes all of a run's outputs to files, before the first step and after every call of
  /// `keep_datasets_of`. An output with a file for each time is given with its first file. Throws
  /// an InputError if a file cannot hold its fields together, or has other data that must be kept
  /// and cannot be. Returns warnings for the user.
  std::vector<std::string> plan(const std::vector<Output>& outputs);

  void save(const Output& output, const Frame& frame, const Moment& moment);
  std::unique_ptr<Series> open(const Output& output);
  /// Keeps a shared file from appearing. Its series must have been destroyed.
  void abandon(const std::filesystem::path& path);
  void commit();

 private:
  bool keeps_fields_of(const Destination& destination) const;
  writing::SharedFile& shared_file_for(const Destination& destination);

  Durability durability_;
  std::map<std::filesystem::path, std::unique_ptr<writing::SharedFile>> shared_files_;
  /// For each shared file, the fields that it will have, including those that it keeps.
  std::map<std::filesystem::path, std::vector<Output>> planned_;
  std::set<std::filesystem::path> kept_;
  std::map<std::filesystem::path, FileVersion> versions_;
};

}  // namespace pinion::io
