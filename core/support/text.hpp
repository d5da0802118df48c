// Text as people's editors and spreadsheets save it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pinion {

/// As UTF-8, without a byte-order mark, and with a plain newline at each line's end. It takes
/// UTF-16 too, if that has its mark.
std::string plain_text(std::string_view bytes);

/// Without the spaces and tabs at its ends.
std::string_view trimmed(std::string_view text);

/// As a string of JSON, with its quotes.
std::string as_json(std::string_view text);

/// What to type instead, if the text starts with a character that word processors put in.
std::optional<std::string_view> typography_at(std::string_view text);
/// "; this is a typographic quote; type a plain ...", for the first one in the text, or nothing.
std::string typography_in(std::string_view text);

}  // namespace pinion
