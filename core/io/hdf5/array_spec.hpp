// Describes the arrays and attributes to write, for HDF5 and for the formats that resemble it.
#pragma once

#include <pinion/view.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pinion::io {

enum class Numeric : std::uint8_t { float32, float64, complex64, complex128, int64 };

std::int64_t bytes_of(Numeric numeric);
Numeric numeric_of(Encoding encoding, Element element = Element::real);

struct ArraySpec {
  Numeric numeric = Numeric::float64;
  /// The shape of the array, or of one frame if it is a series.
  Shape shape{};
  /// Whether the array has a further first axis, which grows as frames are added.
  bool is_series = false;
  /// The level of compression, from 0 for none to 9.
  int compression = 0;

  std::int64_t frame_bytes() const { return element_count(shape) * bytes_of(numeric); }
  /// Returns the shape of the chunks of one frame, which have at most `max_bytes`. Each chunk is a
  /// contiguous part of the frame.
  Shape chunk(std::int64_t max_bytes) const;
};

using AttributeValue =
    std::variant<std::string, std::int64_t, double, std::vector<std::int64_t>, std::vector<double>>;
using AttributeList = std::vector<std::pair<std::string, AttributeValue>>;

}  // namespace pinion::io
