#include "core/io/vti/vti_data.hpp"

#include <algorithm>
#include <map>

#include "core/io/base/base64.hpp"
#include "core/io/base/npy.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Returns NumPy's code for one of VTK's types.
std::string type_code_of(const XmlElement& element) {
  const std::map<std::string, std::string> codes{
      {"Int8", "i1"},   {"UInt8", "u1"}, {"Int16", "i2"},  {"UInt16", "u2"},  {"Int32", "i4"},
      {"UInt32", "u4"}, {"Int64", "i8"}, {"UInt64", "u8"}, {"Float32", "f4"}, {"Float64", "f8"}};
  const auto found = codes.find(element.get("type"));
  if (found == codes.end())
    reject("its type is '{}', and only integers and floats are read", element.get("type"));
  return found->second;
}

std::optional<Compressor> vtk_compressor(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name == "vtkZLibDataCompressor") return Compressor::zlib;
  if (name == "vtkLZ4DataCompressor") return Compressor::lz4;
  if (name == "vtkLZMADataCompressor") return Compressor::lzma;
  reject("it is compressed by {}, and only zlib, LZ4 and LZMA are read", name);
}

}  // namespace

VtiEncoding::VtiEncoding(const InputFile& file, const XmlElement& root)
    : is_big_endian(root.get("byte_order") == "BigEndian"),
      word_bytes(root.get("header_type") == "UInt64" ? 8 : 4),
      compressor(root.get("compressor")) {
  if (!is_big_endian && root.get("byte_order", "LittleEndian") != "LittleEndian")
    reject("its byte_order '{}' is unknown", root.get("byte_order"));
  const XmlElement* appended = root.first("AppendedData");
  if (appended == nullptr) return;
  appends_base64 = appended->get("encoding") != "raw";
  const std::uint64_t offset = appended->content_offset;
  const Buffer start = file.read(offset, std::min<std::uint64_t>(file.size() - offset, 4096));
  const std::size_t mark = start.view().find_first_not_of(" \t\r\n");
  if (mark != std::string_view::npos && start.view()[mark] == '_')
    appended_start = offset + mark + 1;
}

VtiData::VtiData(const InputFile& file, const VtiEncoding& encoding, const XmlElement& element,
                 std::int64_t count)
    : file_(file),
      encoding_(encoding),
      type_((encoding.is_big_endian ? '>' : '<') + type_code_of(element)),
      number_bytes_(type_.back() - '0') {
  const std::string format = element.get("format", "ascii");
  if (format == "ascii") {
    parsed_ = parse_number_list(element.text);
    if (std::ssize(*parsed_) != count)
      reject("it has {} numbers, but its extent needs {}", parsed_->size(), count);
    return;
  }
  if (format == "binary") {
    inline_text_ = element.text;
    std::erase_if(*inline_text_, [](unsigned char c) { return c <= ' '; });
  } else if (format == "appended") {
    if (!encoding.appended_start)
      reject("it is cut short or damaged: the appended data are absent");
    is_base64_ = encoding.appends_base64;
    start_ = *encoding.appended_start + element.count("offset", 0);
  } else {
    reject("its format '{}' is none of ascii, binary and appended", format);
  }
  compressor_ = vtk_compressor(encoding.compressor);
  total_bytes_ = count * number_bytes_;
  read_header();
}

void VtiData::read_header() {
  // A header has the size of the data. For compressed data it has the number of blocks, their
  // size, the size of the last one if that is smaller, and the compressed size of each.
  std::vector<std::uint64_t> words = read_words(compressor_ ? 3 : 1);
  std::uint64_t declared = words[0];
  std::uint64_t body_bytes = declared;
  if (compressor_) {
    const std::uint64_t blocks = words[0];
    block_bytes_ = words[1];
    if (blocks > file_.size() || block_bytes_ == 0 ||
        blocks != (total_bytes_ - 1) / block_bytes_ + 1)
      reject("its {} of {} bytes do not fit its extent", counted(blocks, "block"), block_bytes_);
    declared = (blocks - 1) * block_bytes_ + (words[2] == 0 ? block_bytes_ : words[2]);
    words = read_words(3 + blocks);
    body_bytes = 0;
    block_offsets_ = {0};
    for (std::size_t k = 3; k < words.size(); ++k) {
      file_.expect(body_bytes, words[k]);
      block_offsets_.push_back(body_bytes += words[k]);
    }
  }
  if (declared != total_bytes_)
    reject("it declares {} bytes, but its extent needs {}", declared, total_bytes_);

  body_start_ = start_;
  body_offset_ = words.size() * encoding_.word_bytes;
  const std::uint64_t header_end = start_ + (body_offset_ + 2) / 3 * 4;
  if (is_base64_ && read_encoded(header_end - 1, 1) == "=") {
    body_start_ = header_end;
    body_offset_ = 0;
  }
  // Reading the last byte finds a file that is cut short before any frame is used.
  if (body_bytes > 0) read_body(body_bytes - 1, 1);
}

std::vector<std::uint64_t> VtiData::read_words(std::uint64_t count) const {
  const std::uint64_t width = encoding_.word_bytes;
  const std::string bytes = read_stream(start_, 0, count * width);
  std::vector<std::uint64_t> words(count);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::uint64_t place = encoding_.is_big_endian ? width - 1 - at % width : at % width;
    words[at / width] |= std::uint64_t{static_cast<unsigned char>(bytes[at])} << 8 * place;
  }
  return words;
}

std::string VtiData::read_encoded(std::uint64_t offset, std::uint64_t count) const {
  if (!inline_text_) return std::string(file_.read(offset, count).view());
  return offset < inline_text_->size() ? inline_text_->substr(offset, count) : "";
}

std::string VtiData::read_stream(std::uint64_t start, std::uint64_t offset,
                                 std::uint64_t count) const {
  if (!is_base64_) return read_encoded(start + offset, count);
  const std::uint64_t skipped = offset % 3;
  const std::string bytes =
      from_base64(read_encoded(start + offset / 3 * 4, (skipped + count + 2) / 3 * 4));
  if (bytes.size() < skipped + count) reject("its base64 data are cut short or damaged");
  return bytes.substr(skipped, count);
}

std::string_view VtiData::block(std::uint64_t index) {
  if (kept_index_ == index) return kept_.view();
  const std::uint64_t size = std::min(block_bytes_, total_bytes_ - index * block_bytes_);
  const std::uint64_t offset = block_offsets_[index];
  Buffer bytes =
      decompress(*compressor_, read_body(offset, block_offsets_[index + 1] - offset), size);
  if (bytes.size() != size) reject("a block has {} bytes, and should have {}", bytes.size(), size);
  kept_ = std::move(bytes);
  kept_index_ = index;
  return kept_.view();
}

Array VtiData::read(std::int64_t first, std::int64_t count) {
  if (parsed_) {
    const auto begin = parsed_->begin() + first;
    return type_.ends_with("f4") ? Array::from_floats({count}, {begin, begin + count})
                                 : Array({count}, {begin, begin + count});
  }
  check_memory_for(static_cast<double>(count) * sizeof(double));
  const NpyLayout layout{type_, false, {count}};
  const std::uint64_t offset = first * number_bytes_;
  const std::uint64_t size = count * number_bytes_;
  if (!compressor_) return decode_npy_data(layout, read_body(offset, size));
  std::string bytes;
  while (bytes.size() < size) {
    const std::uint64_t at = offset + bytes.size();
    bytes += block(at / block_bytes_).substr(at % block_bytes_, size - bytes.size());
  }
  return decode_npy_data(layout, bytes);
}

}  // namespace pinion::io
