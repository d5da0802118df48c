// Reads back a NetCDF, Zarr or VTKHDF file that an earlier run has written.
#pragma once

#include "core/fields/box.hpp"
#include "core/io/writing/attributes.hpp"
#include "core/io/writing/manifest.hpp"
#include "core/io/writing/stored_attributes.hpp"

namespace pinion::io {
class Hdf5Reader;
}

namespace pinion::io::writing {

/// Gives the frames of an array in turn, and reads many small ones at once.
class FrameBlocks {
 public:
  /// `read` returns a band of the array's `frames`, each of which has `elements`.
  FrameBlocks(std::function<Array(Band)> read, std::int64_t frames, std::int64_t elements)
      : read_(std::move(read)), frames_(frames), elements_(elements) {}

  /// The view lasts until the next call. It must have as many real numbers as a frame.
  ConstView view(std::int64_t frame, const FieldType& type);
  std::vector<double> values(std::int64_t frame);

 private:
  std::function<Array(Band)> read_;
  std::int64_t frames_;
  std::int64_t elements_;
  Band band_{};
  Array block_{};
};

/// Every failure is an InputError.
class FinishedFile {
 public:
  /// Refuses a file that has no manifest.
  explicit FinishedFile(const Destination& file);

  const std::vector<FinishedField>& fields() const { return manifest_.fields; }
  const FinishedField* find(const std::string& name) const;
  /// Refuses a file to which another program has added arrays, or whose fields it has changed.
  void check_is_unchanged() const;

  /// These return what other programs have added or edited, in the file as a whole or in a field.
  /// The names of the attributes that cannot be copied go to `lost`.
  AttributeList added_attributes(std::set<std::string>& lost) const;
  AddedAttributes added_attributes(const FinishedField& field, std::set<std::string>& lost) const;

  /// Visits a field's first `frames` frames, as the run had them.
  void read(const FinishedField& field, std::int64_t frames,
            const std::function<void(const Frame&, const Moment&)>& visit) const;

 private:
  AttributeList added_to(const std::string& array, const AttributeList& own,
                         std::set<std::string>& lost) const;
  /// Returns an array's attributes, or for the empty path the file's.
  StoredAttributes attributes_at(const std::string& array) const;
  std::vector<std::string> arrays() const;
  Shape shape_of(const std::string& array) const;
  /// Reads a band of an array's first axis, or without one the whole array.
  Array read_array(const std::string& array, std::optional<Band> band = {}) const;
  /// Returns the bytes of all frames of a field, which are read only when they are asked for.
  ByteSource bytes_of(const FinishedField& field) const;
  FrameBlocks frames_of(const std::string& array, std::int64_t frames, std::int64_t elements) const;
  FieldType stored_type_of(const FinishedField& field) const;
  void check_shape_of(const FinishedField& field) const;

  Destination file_;
  /// It is null for a Zarr store.
  std::shared_ptr<const Hdf5Reader> hdf5_;
  Manifest manifest_;
};

/// Opens a file in order to keep its fields. Returns nothing if it is absent or not of its format.
/// If it has data that cannot be kept, it is refused if `must_keep`, and otherwise ignored.
std::optional<FinishedFile> open_to_keep(const Destination& file, bool must_keep);

}  // namespace pinion::io::writing
