#include "core/support/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>

#include "core/support/messages.hpp"

namespace pinion {
namespace {

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  if (unread > 0) reject("it is damaged UTF-16 text; save it as UTF-8");
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string plain_text(std::string_view bytes) {
  const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text = is_wide ? from_utf16(std::string(bytes)) : std::string(bytes);
  std::size_t kept = 0;
  for (std::size_t i = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string as_json(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\u{:04x}", c)
                                               : std::string(1, static_cast<char>(c));
  }
  return quoted + '"';
}

std::optional<std::string_view> typography_at(std::string_view text) {
  constexpr std::string_view minus = "this is a typographic dash or minus; type a plain -";
  constexpr std::string_view quote = "this is a typographic quote; type a plain \"";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 12> known{{
      {"\u2212", minus},
      {"\u2013", minus},
      {"\u2014", minus},
      {"\u2018", quote},
      {"\u2019", quote},
      {"\u201C", quote},
      {"\u201D", quote},
      {"\u201E", quote},
      {"\u00D7", "this is a multiplication sign; type *"},
      {"\u00B7", "this is a middle dot; type * to multiply"},
      {"\u00A0", "this is a no-break space; type a plain space"},
      {"\u200B", "there is an invisible zero-width space here; delete it"},
  }};
  for (const auto& [typed, advice] : known) {
    if (text.starts_with(typed)) return advice;
  }
  return std::nullopt;
}

std::string typography_in(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (const auto advice = typography_at(text)) return "; " + std::string(*advice);
  }
  return {};
}

}  // namespace pinion
