// Splits a large field into bands of rows, so that it can pass through the host one band at a time.
// A field that is spread over many devices may not fit in host memory.
#pragma once

#include <vector>

#include "core/fields/encoding.hpp"

namespace pinion {

/// A range of positions along a field's first axis.
struct Band {
  std::int64_t first = 0;
  std::int64_t rows = 0;

  /// Returns the type of this band of a field of the type `whole`.
  FieldType within(FieldType whole) const {
    whole.shape[0] = rows;
    return whole;
  }
};

inline std::int64_t array_bytes(const FieldType& type, Precision precision) {
  return static_cast<std::int64_t>(encoded_bytes(type, encoding_of(precision)));
}

/// Returns whether a field is large enough to be transferred in bands.
inline bool is_banded(const FieldType& type, Precision precision) {
  return !type.shape.empty() && array_bytes(type, precision) >= 64 << 20;
}

inline std::vector<Band> bands_of(const FieldType& type, Precision precision) {
  constexpr std::int64_t band_bytes = 8 << 20;
  const std::int64_t rows = type.shape.at(0);
  const std::int64_t each = ceil_div(rows, ceil_div(array_bytes(type, precision), band_bytes));
  std::vector<Band> bands;
  for (std::int64_t first = 0; first < rows; first += each)
    bands.push_back({first, std::min(each, rows - first)});
  return bands;
}

}  // namespace pinion
