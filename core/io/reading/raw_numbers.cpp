#include "core/io/reading/raw_numbers.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/input_file.hpp"
#include "core/io/tables/cells.hpp"
#include "core/io/variables/binary_variable.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

constexpr std::array raw_types{"f16", "f32", "f64", "i8",  "i16", "i32",
                               "i64", "u8",  "u16", "u32", "u64"};

}  // namespace

bool has_raw_extension(const std::filesystem::path& path) {
  const std::string extension = lowercase(path.extension().string());
  return extension == ".bin" || extension == ".raw";
}

bool is_raw_type(const std::string& part) { return std::ranges::count(raw_types, part) > 0; }

bool looks_like_a_table(std::string_view head) {
  std::string text(head);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    std::erase(text.erase(0, 2), '\0');
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const auto controls = std::ranges::count_if(
      text, [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' ' && c != '\x1A'); });
  if (text.find('\0') != std::string::npos || 100 * controls > std::ssize(text)) return false;
  const bool has_lines = text.find_first_of("\r\n") != std::string::npos;
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("\r\n,;|\"").find(c) != std::string_view::npos; },
      ' ');
  const Cells words = split_cells(text, ' ');
  const auto numbers = std::ranges::count_if(words, is_number);
  return numbers > 0 && (has_lines || numbers == std::ssize(words));
}

std::unique_ptr<Variable> open_raw(const std::filesystem::path& path, const std::string& type_name,
                                   const FieldType* field, bool as_frames) {
  const std::string name = type_name.empty() ? "f32" : type_name;
  if (!is_raw_type(name))
    reject("'{}' is no type of raw numbers; the types are {}", name, fmt::join(raw_types, ", "));
  const int bytes = std::stoi(name.substr(1)) / 8;
  // A complex field takes pairs of floats, as it does from standard input.
  const bool has_pairs =
      field != nullptr && field->element == Element::complex && name[0] == 'f' && bytes > 2;
  NpyLayout layout{
      has_pairs ? fmt::format("<c{}", 2 * bytes) : fmt::format("<{}{}", name[0], bytes), false,
      field != nullptr ? field->array_shape() : Shape{}};
  const std::uint64_t size = InputFile(path).size();
  const std::uint64_t each = layout.data_bytes();
  const char* advice = type_name.empty() ? "; name another type after a colon, as in FILE:f64" : "";
  if (size == 0) reject("it is empty");
  if (field == nullptr && size % each != 0)
    reject("its {} bytes are no whole number of {} values, of {} each{}", size, name, each, advice);
  if (field != nullptr && (as_frames ? size % each != 0 : size != each)) {
    reject("its size is {} bytes, but {}a {} takes {} bytes as {}{}", size,
           as_frames ? "each frame of " : "", to_string(*field), each, name, advice);
  }
  if (field == nullptr || as_frames)
    layout.shape = joined({static_cast<std::int64_t>(size / each)}, layout.shape);
  return open_binary(path, 0, layout);
}

}  // namespace pinion::io
