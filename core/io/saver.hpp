// Fields to files: one time, or a series of times.
#pragma once

#include <map>
#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/image.hpp>
#include <pinion/view.hpp>

#include "core/support/files.hpp"

namespace pinion::io {

class Hdf5Writer;

enum class Format : std::uint8_t { npy, csv, hdf5, vti, png, video };

/// A file, and for HDF5 perhaps a dataset: `file.h5:/name`.
struct Destination {
  /// The extension gives the format.
  explicit Destination(const std::string& name);

  std::filesystem::path path;
  std::string dataset;
  Format format;
};

struct Output {
  Destination destination;
  FieldInfo field;
  Precision precision = Precision::f32;
  ImageStyle style{};
  double frames_per_second = 25;

  std::string dataset() const {
    return destination.dataset.empty() ? '/' + field.name : destination.dataset;
  }

  /// A series has the field itself as its frames, or for video its picture in RGB bytes.
  FieldType frame_type() const;
  Encoding frame_encoding() const;
  /// `picture` takes the bytes that the view may point to.
  ConstView frame_of(const Array& value, Image& picture) const;
};

/// Refuses a field that the format cannot hold.
void check_output(const Output& output, bool is_series);

/// One file, or dataset, with a leading time axis.
class Series {
 public:
  virtual ~Series() = default;

  virtual void append(const ConstView& frame) = 0;
  /// Without this, the file stays absent.
  virtual void finish() = 0;
};

/// Outputs can share an HDF5 file, so such files appear only at `commit`.
class Saver {
 public:
  explicit Saver(Durability durability);
  ~Saver();
  Saver(const Saver&) = delete;
  Saver& operator=(const Saver&) = delete;

  void save(const Output& output, const Array& value, std::int64_t time);

  /// Its frames are those of the times `first`, `first + every`, and so on.
  std::unique_ptr<Series> open(const Output& output, std::int64_t first, std::int64_t every);

  void commit();

 private:
  Hdf5Writer& hdf5_for(const Destination& destination);

  Durability durability_;
  std::map<std::filesystem::path, std::unique_ptr<Hdf5Writer>> hdf5_files_;
};

}  // namespace pinion::io
