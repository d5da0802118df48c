// What a format with named arrays and attributes provides, so that the CF conventions are applied
// to all such formats by the same code.
#pragma once

#include <memory>

#include "core/io/base/attribute.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// An array whose numbers are not yet unpacked.
class FileArray {
 public:
  enum class Convention : std::uint8_t {
    none,    ///< A `scale_factor` applies only to integers.
    cf,      ///< A `scale_factor` applies to all numbers.
    netcdf,  ///< Without a `_FillValue`, NetCDF's default one also marks missing data.
  };

  virtual ~FileArray() = default;

  virtual Shape shape() const = 0;
  virtual StoredType type() const = 0;
  virtual Convention convention() const = 0;
  /// Returns a name for each axis, or no names. A name may be empty, or be the whole path of the
  /// array that has the coordinates.
  virtual std::vector<std::string> dimensions() const = 0;
  /// Returns the paths of the coordinates that the format itself attaches to an axis.
  virtual std::vector<std::string> attached_coordinates(std::size_t /*axis*/) const { return {}; }
  virtual std::optional<Attribute> attribute(const std::string& name) const = 0;
  /// Returns the stored numbers in a box, in f64 unless they are stored in f32.
  virtual Array read(const Box& box) const = 0;

  /// Returns the text of an attribute, which is empty if there is none.
  std::string text(const std::string& name) const {
    return attribute(name).value_or(Attribute{}).text;
  }
};

/// The arrays of one file. In their paths, a slash follows the name of each group.
class ArrayStore {
 public:
  virtual ~ArrayStore() = default;

  virtual std::vector<std::string> paths() const = 0;
  /// Opens one of `paths`. The store must outlive the array. An array of text or records opens with
  /// the type `other`, and only `read` refuses it.
  virtual std::unique_ptr<FileArray> open(const std::string& path) const = 0;
};

}  // namespace pinion::io
