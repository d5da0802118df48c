// Reads HDF5 files. Objects are named by their paths, and "/" is the file itself.
#pragma once

#include <filesystem>
#include <optional>
#include <pinion/array.hpp>
#include <string>
#include <vector>

#include "core/fields/bands.hpp"

namespace pinion::io {

bool is_hdf5(const std::filesystem::path& path);

/// The type in which a dataset or an attribute has its numbers.
struct StoredType {
  enum Kind : std::uint8_t { signed_integer, unsigned_integer, real, other };

  Kind kind = other;
  std::size_t bytes = 0;

  bool is_integer() const { return kind <= unsigned_integer; }
  bool operator==(const StoredType&) const = default;
};

struct AttributeNumbers {
  std::vector<double> values{};
  StoredType type{};
};

/// Reads the datasets and attributes of one file, as they are stored. Every failure is an
/// InputError.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::filesystem::path& path);
  ~Hdf5Reader();
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;

  std::vector<std::string> datasets() const;

  Shape shape_of(const std::string& dataset) const;
  StoredType type_of(const std::string& dataset) const;
  /// Refuses a virtual dataset if one of its sources is gone. The library would give zeros there.
  void check_sources(const std::string& dataset) const { check_sources(dataset, 0); }
  /// Reads a whole dataset, or only the position `frame` of its first axis.
  Array read(const std::string& dataset, std::optional<std::int64_t> frame = {}) const;
  Array read_band(const std::string& dataset, Band band) const;

  std::vector<std::string> attributes(const std::string& object) const;
  bool has_attribute(const std::string& object, const std::string& attribute) const;
  std::int64_t number(const std::string& object, const std::string& attribute) const;
  /// Returns no values if the attribute is absent, or is text that is no number.
  AttributeNumbers numbers(const std::string& object, const std::string& attribute) const;
  std::string text(const std::string& object, const std::string& attribute) const;

 private:
  std::int64_t open_dataset(const std::string& dataset) const;
  std::int64_t open_attribute(const std::string& object, const std::string& attribute) const;
  void check_sources(const std::string& dataset, int depth) const;
  /// Reads a band of a dataset, or without one the whole, as an array of the given shape.
  Array read(const std::string& dataset, std::optional<Band> band, const Shape& shape) const;

  std::int64_t file_;
};

}  // namespace pinion::io
