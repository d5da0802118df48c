// Writes fields to files, for one time or as a series of times.
#pragma once

#include <map>
#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/image.hpp>
#include <pinion/view.hpp>
#include <set>

#include "core/io/writing/run_info.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

class Hdf5Writer;

enum class Format : std::uint8_t { npy, csv, hdf5, vti, png, video };

/// Whether the format holds a drawing of a field, and not its values.
inline bool is_picture(Format format) { return format == Format::png || format == Format::video; }

/// The file that an output goes to. An HDF5 name may also give a dataset: `file.h5:/name`.
struct Destination {
  /// Takes the format from the name's extension, and throws an InputError if that is unknown.
  explicit Destination(const std::string& name);

  std::filesystem::path path;
  std::string dataset;
  Format format;
};

/// A field, the file that it is written to, and how it is drawn if that file is a picture.
struct Output {
  Destination destination;
  FieldInfo field;
  Precision precision = Precision::f32;
  ImageStyle style{};
  double frames_per_second = 25;
  /// The level of lossless compression, from 0 for none to 9, for the formats that have any.
  int compression = 0;
  /// It is never null. The field need not have an entry in its metadata.
  std::shared_ptr<const RunInfo> run = std::make_shared<RunInfo>();

  std::string dataset() const {
    return destination.dataset.empty() ? '/' + field.name : destination.dataset;
  }

  /// Returns the type of a series' frames: the field's own, or for a video its picture in RGB
  /// bytes.
  FieldType frame_type() const;
  Encoding frame_encoding() const;
  /// Returns a value as a frame. For a video it is drawn into `picture`, which must outlive the
  /// view.
  ConstView frame_of(const Array& value, Image& picture) const;
};

/// Throws an InputError if the output's format cannot hold its field.
void check_output(const Output& output, bool is_series);

/// Writes one file, or one HDF5 dataset, that has a leading time axis.
class Series {
 public:
  virtual ~Series() = default;

  /// Only the last frame may be at a time that is no multiple of the series' interval.
  virtual void append(const ConstView& frame, std::int64_t time) = 0;
  /// Completes the series. If this is never called, its file does not appear.
  virtual void finish() = 0;
};

/// Writes the files of several outputs. HDF5 files appear only at `commit`, because outputs can
/// share one.
class Saver {
 public:
  explicit Saver(Durability durability);
  ~Saver();
  Saver(const Saver&) = delete;
  Saver& operator=(const Saver&) = delete;

  void save(const Output& output, const Array& value, std::int64_t time);

  std::unique_ptr<Series> open(const Output& output, std::int64_t every);

  /// Makes the outputs to an HDF5 file keep its other datasets, as one that names a dataset does.
  void keep_datasets_of(const std::filesystem::path& path) { kept_.insert(resolved_path(path)); }
  /// Does the same only if another process changes the file from now on.
  void keep_new_datasets_of(const std::filesystem::path& path) {
    versions_[resolved_path(path)] = version_of_file(path);
  }

  void commit();

 private:
  Hdf5Writer& hdf5_for(const Destination& destination);

  Durability durability_;
  std::map<std::filesystem::path, std::unique_ptr<Hdf5Writer>> hdf5_files_;
  std::set<std::filesystem::path> kept_;
  std::map<std::filesystem::path, FileVersion> versions_;
};

}  // namespace pinion::io
