// String helpers for parsing requests.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinion::serve {

std::string to_lower(std::string text);

/// Splits text at each separator, and keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Parses the whole of `text` as a number, or returns nothing.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace pinion::serve
