#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/language/source.hpp"

namespace pinion::language {

struct Token {
  enum Kind : std::uint8_t {
    name,
    number,
    imaginary,
    string,
    symbol,
    newline,
    indent,
    dedent,
    end
  };

  Kind kind = end;
  Position where{};
  /// A name, a symbol, or a string's contents.
  std::string text{};
  double value = 0;

  /// Whether this is the given word or symbol.
  bool is(std::string_view spelling) const {
    return (kind == name || kind == symbol) && text == spelling;
  }
};

/// Splits a source into tokens, with Python's rules for lines and indentation.
std::vector<Token> tokenize(const Source& source);

}  // namespace pinion::language
