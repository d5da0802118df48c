#pragma once

#include <filesystem>

#include "core/fields/byte_source.hpp"

namespace pinion::io {

/// A field's values at one time. Those of a large field need not be in memory.
struct Frame {
  FieldType type;
  Encoding encoding;
  ByteSource bytes;

  Frame(const ConstView& view)  // NOLINT(google-explicit-constructor)
      : Frame(view.type(), view.encoding(), view.bytes()) {}
  Frame(FieldType type, Encoding encoding, ByteSource bytes)
      : type(std::move(type)), encoding(encoding), bytes(std::move(bytes)) {}
  /// Reads the field by boxes of its points.
  Frame(const FieldType& type, Precision precision, BoxReader read)
      : Frame(type, encoding_of(precision),
              {type.shape, array_bytes(type, precision) / type.points(), std::move(read)}) {}

  Precision precision() const {
    return encoding == Encoding::f64 ? Precision::f64 : Precision::f32;
  }
  /// Returns all values, which it reads into `buffer` unless they are in memory.
  ConstView view(std::vector<std::byte>& buffer) const {
    return {type, encoding, bytes.part(0, bytes.size(), buffer).data()};
  }
};

/// Returns all bytes of a file, which stays open for them.
ByteSource bytes_of_file(const std::filesystem::path& path);

/// Returns a copy of a frame that outlives it. If the frame is not in memory, the copy is in a file
/// without a name, in the folder of `beside`.
Frame lasting_copy(const Frame& frame, const std::filesystem::path& beside);

}  // namespace pinion::io
