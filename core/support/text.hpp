// Handles text as editors and spreadsheets save it, with their encodings and typographic
// characters.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pinion {

/// Converts text to UTF-8 without a byte-order mark, and with a plain newline at each line's end.
/// The input may also be UTF-16, if it has a byte-order mark.
std::string plain_text(std::string_view bytes);

/// Returns the text without leading and trailing spaces and tabs.
std::string_view trimmed(std::string_view text);

/// Returns the text as a JSON string, with its quotes.
std::string as_json(std::string_view text);

/// Returns advice on what to type instead, if the text starts with a typographic character such as
/// word processors insert.
std::optional<std::string_view> typography_at(std::string_view text);
/// Returns advice to append to a message, such as "; this is a typographic quote; type a plain
/// ...", for the first typographic character in the text. It is empty if there is none.
std::string typography_in(std::string_view text);

}  // namespace pinion
