#include "core/io/writing/png_text.hpp"

#include <fmt/ranges.h>
#include <zlib.h>

#include "core/io/writing/attributes.hpp"

namespace pinion::io::writing {
namespace {

std::string png_number(std::size_t number) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string png_text_of(const AttributeValue& value) {
  const auto format = []<class T>(const T& held) {
    if constexpr (std::is_same_v<T, std::string> || std::is_arithmetic_v<T>) {
      return fmt::format("{}", held);
    } else {
      return fmt::format("{}", fmt::join(held, " "));
    }
  };
  return std::visit(format, value);
}

/// The five zeros end the keyword, and say that the text is not compressed and has no language.
std::string text_chunk(const std::string& keyword, const std::string& text) {
  constexpr std::size_t longest_keyword = 79;
  const std::string body =
      "iTXt" + keyword.substr(0, longest_keyword) + std::string(5, '\0') + text;
  return png_number(body.size() - 4) + body +
         png_number(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

std::string with_text_chunks(std::string png, const Output& output, const Moment& moment) {
  constexpr std::size_t end_of_header = 33;
  // Without these there is nothing physical to record, and equal pictures stay equal files.
  if (output.run->metadata.axes.empty() && !output.run->metadata.clock) return png;
  std::string chunks;
  for (const auto& [name, value] :
       attributes_of(moment, output) + description_of(output) + provenance_of(*output.run))
    chunks += text_chunk(name, png_text_of(value));
  png.insert(end_of_header, chunks);
  return png;
}

}  // namespace pinion::io::writing
