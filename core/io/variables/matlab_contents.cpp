#include "core/io/variables/matlab_contents.hpp"

#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

constexpr std::size_t matlab_header_bytes = 128;
constexpr const char* is_sparse = "is a sparse matrix; save it with full()";
constexpr const char* is_text = "holds text, and not numbers";

void expect_sound(bool is_sound) {
  if (!is_sound) reject("it is a damaged MATLAB file");
}

std::uint32_t word_in(std::string_view bytes, std::size_t index, bool is_big_endian) {
  expect_sound(bytes.size() >= 4 * index + 4);
  std::uint32_t word = 0;
  for (std::size_t k = 0; k < 4; ++k)
    word = word << 8 | static_cast<unsigned char>(bytes[4 * index + (is_big_endian ? k : 3 - k)]);
  return word;
}

std::string up_to_nul(std::string_view text) {
  return std::string(text.substr(0, text.find('\0')));
}

/// A variable of version 4: five numbers, a name, and the data.
struct Matlab4Header {
  static constexpr std::size_t most_bytes = 512;

  MatlabEntry entry;
  double bytes;

  static std::optional<Matlab4Header> parse(std::string_view head) {
    constexpr std::size_t name_at = 20;
    if (head.size() <= name_at) return std::nullopt;
    // The digits of the type give the byte order, 0, the type of number, and the kind of matrix.
    const bool is_big_endian = word_in(head, 0, false) > 999;
    const auto word = [&](std::size_t index) { return word_in(head, index, is_big_endian); };
    const std::uint32_t type = word(0) - (is_big_endian ? 1000 : 0);
    const std::string name = up_to_nul(head.substr(name_at));
    if (type > 52 || type % 10 > 2 || word(3) > 1 || name.empty() || word(4) != name.size() + 1 ||
        (word(1) | word(2)) >> 31 != 0)
      return std::nullopt;
    constexpr std::array<double, 6> sizes{8, 4, 4, 2, 2, 1};
    const double data = sizes[type / 10] * word(1) * word(2) * (1 + word(3));
    const std::array problems{data > 0 ? "" : "is empty", is_text, is_sparse};
    return Matlab4Header{{name, problems[type % 10]}, data + name_at + word(4)};
  }
};

std::vector<MatlabEntry> list_version_4(const InputFile& file) {
  std::vector<MatlabEntry> entries;
  for (std::uint64_t at = 0; at < file.size();) {
    const std::uint64_t left = file.size() - at;
    const std::optional<Matlab4Header> header = Matlab4Header::parse(
        file.read(at, std::min<std::uint64_t>(left, Matlab4Header::most_bytes)).view());
    expect_sound(header.has_value());
    const auto bytes = static_cast<std::uint64_t>(std::min(header->bytes, 0x1p62));
    file.expect(at, bytes);
    entries.push_back(header->entry);
    at += bytes;
  }
  return entries;
}

/// The bytes of one variable of version 5, which are inflated if it is compressed.
class MatlabStream {
 public:
  MatlabStream(const InputFile& file, std::uint64_t begin, std::uint64_t end, bool is_compressed)
      : file_(file), at_(begin), end_(end), is_compressed_(is_compressed) {
    if (inflateInit(&zlib_) != Z_OK) throw std::bad_alloc();
  }
  ~MatlabStream() { inflateEnd(&zlib_); }
  MatlabStream(const MatlabStream&) = delete;
  MatlabStream& operator=(const MatlabStream&) = delete;

  std::uint64_t position() const { return position_; }

  std::string take(std::size_t count) {
    position_ += count;
    if (is_compressed_) {
      std::string bytes = inflate_up_to(count);
      expect_sound(bytes.size() == count);
      return bytes;
    }
    expect_sound(count <= end_ - at_);
    return std::string(file_.read(std::exchange(at_, at_ + count), count).view());
  }

  /// The last element may lack its padding, so this stops at the end of the stream.
  void skip_to(std::uint64_t position) {
    while (position_ < position && is_compressed_ && !has_ended_)
      position_ += inflate_up_to(std::min<std::uint64_t>(position - position_, block)).size();
    if (position_ >= position || is_compressed_) return;
    const std::uint64_t count = std::min(position - position_, end_ - at_);
    at_ += count;
    position_ += count;
  }

  /// Reaches the checksum of compressed data, which zlib then tests.
  void finish() {
    if (is_compressed_) inflate_up_to(block);
  }

 private:
  static constexpr std::size_t block = 1 << 16;

  std::string inflate_up_to(std::size_t count) {
    std::string bytes(count, '\0');
    zlib_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    zlib_.avail_out = static_cast<uInt>(count);
    while (zlib_.avail_out > 0 && !has_ended_) {
      if (zlib_.avail_in == 0) {
        input_ = file_.read(at_, std::min<std::uint64_t>(end_ - at_, block));
        at_ += input_.size();
        zlib_.next_in = reinterpret_cast<Bytef*>(input_.data());
        zlib_.avail_in = static_cast<uInt>(input_.size());
      }
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      has_ended_ = status == Z_STREAM_END;
      if (status != Z_OK && !has_ended_) reject("its compressed data are damaged");
    }
    bytes.resize(count - zlib_.avail_out);
    return bytes;
  }

  const InputFile& file_;
  std::uint64_t at_;
  std::uint64_t end_;
  bool is_compressed_;
  std::uint64_t position_ = 0;
  Buffer input_;
  z_stream zlib_{};
  bool has_ended_ = false;
};

/// Walks one variable of version 5, which is a tree of elements that each start with a tag.
class MatlabWalker {
 public:
  MatlabWalker(MatlabStream& stream, bool is_big_endian, const std::string& examined,
               std::vector<MatlabEntry>& entries)
      : stream_(stream), is_big_endian_(is_big_endian), examined_(examined), entries_(entries) {}

  /// Walks a matrix that must end by `limit`. An empty `name` keeps a nested one off the list.
  void walk(std::string name, std::uint64_t limit, int depth) {
    constexpr int deepest = 64;
    if (depth > deepest) reject("its cells and structs nest more than {} deep", deepest);
    const Element matrix = next(limit);
    expect_sound(matrix.type == MAT_T_MATRIX);
    if (matrix.bytes == 0) return list(name, "is empty");
    const std::uint32_t flags = word_in(contents(matrix.end), 0, is_big_endian_);
    const std::uint32_t kind = flags & 0xFF;
    const double count = kind == MAT_C_OPAQUE ? 1 : count_in(contents(matrix.end));
    const std::string own_name = up_to_nul(contents(matrix.end));
    if (depth == 0) {
      name = own_name;
      is_examined_ = !name.empty() && name == examined_;
    }

    if (kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64) {
      list(name, count > 0 ? "" : "is empty");
      const int parts = (flags & MAT_F_COMPLEX) != 0 ? 2 : 1;
      if (is_examined_) check_memory_for(bytes_ += 8 * count * parts);
      for (int part = 0; part < parts && is_examined_ && count > 0; ++part)
        check_numbers(count, matrix.end);
    } else if (kind == MAT_C_STRUCT || kind == MAT_C_OBJECT) {
      if (kind == MAT_C_OBJECT) contents(matrix.end);
      walk_fields(name, kind == MAT_C_STRUCT, count, matrix.end, depth);
    } else if (kind == MAT_C_CELL || kind == MAT_C_FUNCTION) {
      list(name, kind == MAT_C_CELL ? "is a cell array; save its arrays by themselves"
                                    : "is a function, and not numbers");
      for (auto left = static_cast<std::uint64_t>(count); left > 0; --left)
        walk("", matrix.end, depth + 1);
    } else {
      expect_sound(kind == MAT_C_CHAR || kind == MAT_C_SPARSE || kind == MAT_C_OPAQUE);
      list(name, kind == MAT_C_CHAR     ? is_text
                 : kind == MAT_C_SPARSE ? is_sparse
                                        : "is an object, such as a table; save its numbers alone");
      while (is_examined_ && kind == MAT_C_SPARSE && stream_.position() < matrix.end)
        stream_.skip_to(next(matrix.end).end);
    }
    if (depth > 0) return stream_.skip_to(matrix.end);
    if (is_examined_) stream_.finish();
  }

 private:
  struct Element {
    std::uint32_t type;
    std::uint32_t bytes;
    /// Where the next element starts.
    std::uint64_t end;
  };

  /// Reads a tag. That of a small element has its type and its size in one word.
  Element next(std::uint64_t limit) {
    const std::uint32_t first = word_in(stream_.take(4), 0, is_big_endian_);
    if (first >> 16 != 0) {
      expect_sound(first >> 16 <= 4);
      return {first & 0xFFFF, first >> 16, stream_.position() + 4};
    }
    const std::uint32_t bytes = word_in(stream_.take(4), 0, is_big_endian_);
    expect_sound(stream_.position() + bytes <= limit);
    return {first, bytes, stream_.position() + round_up(bytes, 8)};
  }

  /// Returns the next element of a matrix's header.
  std::string contents(std::uint64_t limit) {
    constexpr std::uint32_t longest = 1 << 24;
    const Element element = next(limit);
    expect_sound(element.bytes <= longest);
    std::string bytes = stream_.take(element.bytes);
    stream_.skip_to(element.end);
    return bytes;
  }

  double count_in(const std::string& lengths) const {
    expect_sound(lengths.size() >= 8 && lengths.size() <= 128 && lengths.size() % 4 == 0);
    double count = 1;
    for (std::size_t axis = 0; axis < lengths.size() / 4; ++axis)
      count *= word_in(lengths, axis, is_big_endian_);
    expect_sound(count < 0x1p48);
    return count;
  }

  void check_numbers(double count, std::uint64_t limit) {
    const Element data = next(limit);
    expect_sound(data.type <= MAT_T_UINT64);
    const auto each = static_cast<double>(Mat_SizeOf(static_cast<matio_types>(data.type)));
    expect_sound(each > 0 && data.bytes == count * each);
    const std::uint64_t end = stream_.position() + data.bytes;
    stream_.skip_to(data.end);
    expect_sound(stream_.position() >= end);
  }

  void walk_fields(const std::string& name, bool is_struct, double count, std::uint64_t limit,
                   int depth) {
    const std::uint32_t width = word_in(contents(limit), 0, is_big_endian_);
    const std::string fields = contents(limit);
    expect_sound(fields.empty() || (width > 0 && fields.size() % width == 0));
    const bool has_names = is_struct && count == 1 && !fields.empty() && !name.empty();
    list(name, has_names ? fmt::format("is a struct; name one of its fields, as in {}.{}", name,
                                       up_to_nul(fields))
                         : "is an object or an array of structs; save its arrays by themselves");
    for (auto left = fields.empty() ? 0 : static_cast<std::uint64_t>(count); left > 0; --left) {
      for (std::size_t at = 0; at < fields.size(); at += width)
        walk(has_names ? name + '.' + up_to_nul(fields.substr(at, width)) : "", limit, depth + 1);
    }
  }

  void list(const std::string& name, std::string problem) {
    if (!name.empty()) entries_.push_back({name, std::move(problem)});
  }

  MatlabStream& stream_;
  bool is_big_endian_;
  const std::string& examined_;
  std::vector<MatlabEntry>& entries_;
  bool is_examined_ = false;
  /// The memory that the examined variable's numbers take so far.
  double bytes_ = 0;
};

bool is_version_5(std::string_view head) {
  const std::string_view mark = head.substr(std::min(head.size(), matlab_header_bytes - 4), 4);
  return head.starts_with("MATLAB 5.0 MAT-file") || mark == std::string_view("\0\1IM", 4) ||
         mark == std::string_view("\1\0MI", 4);
}

}  // namespace

bool is_matlab(std::string_view head) { return is_version_5(head) || Matlab4Header::parse(head); }

std::vector<MatlabEntry> list_matlab(const InputFile& file, const std::string& examined) {
  const Buffer head = file.read(0, std::min<std::uint64_t>(file.size(), matlab_header_bytes));
  if (!is_version_5(head.view())) return list_version_4(file);
  file.expect(0, matlab_header_bytes);
  const bool is_big_endian = head.view().ends_with("MI");
  std::vector<MatlabEntry> entries;
  for (std::uint64_t at = matlab_header_bytes; at < file.size();) {
    const Buffer tag = file.read(at, 8);
    const bool is_compressed = word_in(tag.view(), 0, is_big_endian) == MAT_T_COMPRESSED;
    const std::uint64_t end = at + 8 + word_in(tag.view(), 1, is_big_endian);
    file.expect(at, end - at);
    MatlabStream stream(file, is_compressed ? at + 8 : at, end, is_compressed);
    MatlabWalker(stream, is_big_endian, examined, entries).walk("", std::uint64_t{1} << 33, 0);
    at = end;
  }
  return entries;
}

}  // namespace pinion::io
