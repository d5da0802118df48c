// Reads the numbers of one `DataArray` element of a VTK XML file, in any of its encodings.
#pragma once

#include <pinion/array.hpp>

#include "core/io/base/decompression.hpp"
#include "core/io/base/input_file.hpp"
#include "core/io/base/xml.hpp"

namespace pinion::io {

/// What a file's root and its `AppendedData` say about all of its binary arrays.
struct VtiEncoding {
  VtiEncoding(const InputFile& file, const XmlElement& root);

  bool is_big_endian;
  /// The size of each number in an array's header.
  std::uint64_t word_bytes;
  std::string compressor;
  bool appends_base64 = false;
  /// The position in the file from which the offsets of appended arrays count.
  std::optional<std::uint64_t> appended_start;
};

class VtiData {
 public:
  /// Throws unless the element has `count` numbers. All arguments must outlive this object.
  VtiData(const InputFile& file, const VtiEncoding& encoding, const XmlElement& element,
          std::int64_t count);

  /// Returns `count` numbers from the position `first` on.
  Array read(std::int64_t first, std::int64_t count);

 private:
  void read_header();
  std::vector<std::uint64_t> read_words(std::uint64_t count) const;
  /// Reads from the array's text, or from the file if the array is appended.
  std::string read_encoded(std::uint64_t offset, std::uint64_t count) const;
  /// Reads bytes of the stream that is encoded from the position `start` on.
  std::string read_stream(std::uint64_t start, std::uint64_t offset, std::uint64_t count) const;
  std::string read_body(std::uint64_t offset, std::uint64_t count) const {
    return read_stream(body_start_, body_offset_ + offset, count);
  }
  std::string_view block(std::uint64_t index);

  const InputFile& file_;
  const VtiEncoding& encoding_;
  /// NumPy's description of the type, and its size.
  std::string type_;
  std::uint64_t number_bytes_;

  std::optional<std::vector<double>> parsed_;
  std::optional<std::string> inline_text_;
  bool is_base64_ = true;
  std::uint64_t start_ = 0;
  /// The data follow the header in its stream, or are encoded as a stream of their own.
  std::uint64_t body_start_ = 0;
  std::uint64_t body_offset_ = 0;

  std::optional<Compressor> compressor_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t block_bytes_ = 0;
  /// The offset in the body of each compressed block, and of the end of the last.
  std::vector<std::uint64_t> block_offsets_;
  std::optional<std::uint64_t> kept_index_;
  Buffer kept_;
};

}  // namespace pinion::io
