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
    format_text,  ///< The text of an f-string up to a field. A `string` has the text after the
                  ///< last.
    format_spec,  ///< What follows the expression in such a field, such as ":.3f".
    symbol,
    newline,
    indent,
    dedent,
    end
  };

  Kind kind = end;
  Position where{};
  /// The spelling of a name or a symbol, or the contents of a string.
  std::string text{};
  double value = 0;

  /// Returns whether the token is the given word or symbol.
  bool is(std::string_view spelling) const {
    return (kind == name || kind == symbol) && text == spelling;
  }
};

/// Splits a source into tokens, with Python's rules for lines and indentation.
std::vector<Token> tokenize(const Source& source);

}  // namespace pinion::language
