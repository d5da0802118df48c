// The types of stored numbers and the attributes that HDF5, NetCDF and Zarr have in common.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinion::io {

/// The type in which an array or an attribute has its numbers.
struct StoredType {
  enum Kind : std::uint8_t { signed_integer, unsigned_integer, real, other };

  Kind kind = other;
  std::size_t bytes = 0;

  bool is_integer() const { return kind <= unsigned_integer; }
  bool operator==(const StoredType&) const = default;
};

/// An attribute's numbers with their type, or its text.
struct Attribute {
  std::vector<double> numbers{};
  StoredType type{};
  std::string text{};
};

}  // namespace pinion::io
