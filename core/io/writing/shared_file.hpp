// The files that hold several fields, and are completed together at the end.
#pragma once

#include <deque>
#include <exception>

#include "core/io/writing/record.hpp"

namespace pinion::io::writing {

/// Where a shared file goes, and what becomes of the file that is there.
struct Target {
  Destination destination;
  /// Whether the other fields of the existing file are kept. They always are if the file is no
  /// longer the version `original`.
  bool keeps_fields = false;
  FileVersion original{};
  /// The fields that the file is going to get, as far as they are known.
  std::vector<Output> planned{};
};

class SharedFile {
 public:
  explicit SharedFile(Target target) : target_(std::move(target)) {}
  virtual ~SharedFile() = default;
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  Record& add(const Output& output, bool is_series);
  /// After a failure, this and `commit` throw the same error again.
  void write(Record& record, const Frame& frame, const Moment& moment);
  /// Puts the file in place, unless it has no frame. Throws if a series was not completed.
  void commit(Durability durability);

 protected:
  const Target& target() const { return target_; }
  /// Returns the fields that have frames: first the series, then the others, each in the order in
  /// which they were added.
  std::vector<Record*> records();
  /// Returns what the file as a whole says about its run.
  const RunInfo& run() const { return *records_.front().output.run; }
  /// Adds the fields to keep from the existing file, which Pinion must have written with a
  /// manifest. The caller must hold the file's lock until it has replaced it.
  void add_earlier_fields();
  /// Returns the attributes that other programs gave that file as a whole.
  const AttributeList& added_attributes() const { return added_; }

 private:
  /// Takes a frame, whose moment is not yet in the record.
  virtual void store(Record& record, const Frame& frame) = 0;
  virtual void complete(Durability durability) = 0;

  Target target_;
  std::deque<Record> records_;
  /// The names of the existing file's fields, if any is kept. They keep their order, and so their
  /// dimensions keep their names.
  std::vector<std::string> earlier_order_;
  AttributeList added_;
  std::exception_ptr failure_;
};

std::unique_ptr<SharedFile> make_hdf5_file(Target target);
std::unique_ptr<SharedFile> make_netcdf_file(Target target);
std::unique_ptr<SharedFile> make_zarr_store(Target target);
std::unique_ptr<SharedFile> make_vtkhdf_file(Target target);
std::unique_ptr<SharedFile> make_vti_file(Target target);

/// Throws an InputError unless a Zarr store can be written at the path without deleting anything
/// but an earlier store.
void check_zarr_path(const std::filesystem::path& path);

}  // namespace pinion::io::writing
