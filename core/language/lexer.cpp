#include "core/language/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/support/text.hpp"

namespace pinion::language {
namespace {

using namespace std::string_view_literals;

/// The limit bounds memory: each token takes a few hundred bytes in the syntax tree.
constexpr std::size_t max_tokens = 4'000'000;

// Longer symbols come before their prefixes.
constexpr std::array symbols{
    "<=="sv, "**="sv, "//="sv, "..."sv, "**"sv, "//"sv, "<="sv, ">="sv, "=="sv, "!="sv, "+="sv,
    "-="sv,  "*="sv,  "/="sv,  "%="sv,  "&="sv, "|="sv, "^="sv, "@="sv, "+"sv,  "-"sv,  "*"sv,
    "/"sv,   "%"sv,   "<"sv,   ">"sv,   "="sv,  "("sv,  ")"sv,  "["sv,  "]"sv,  "{"sv,  "}"sv,
    ","sv,   ":"sv,   ";"sv,   "."sv,   "&"sv,  "|"sv,  "^"sv,  "~"sv,  "@"sv};
constexpr std::string_view openers = "([{";
constexpr std::string_view closers = ")]}";

struct Typo {
  std::string_view typed;
  std::string_view advice;
};

constexpr std::array typos{
    Typo{"&&", "there is no && operator; use & on conditions on fields, or 'and' on numbers"},
    Typo{"||", "there is no || operator; use | on conditions on fields, or 'or' on numbers"},
    Typo{"<<", "Pinion has no << operator; multiply by 2 ** k"},
    Typo{">>", "Pinion has no >> operator; divide with // 2 ** k"},
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

class Lexer {
 public:
  explicit Lexer(const Source& source) : here_{&source} {}

  std::vector<Token> run() {
    while (!rest().empty()) {
      if (open_brackets_.empty() && at_line_start_) indentation();
      if (!rest().empty()) next_token();
      if (tokens_.size() > max_tokens) {
        throw ModelError(here_, fmt::format("a file holds at most {} words, numbers and symbols; "
                                            "keep data in a file of its own, for `load`",
                                            max_tokens));
      }
    }
    if (!open_brackets_.empty()) {
      const Token& bracket = open_brackets_.back();
      throw ModelError(bracket.where, fmt::format("this '{}' is never closed", bracket.text));
    }
    end_line();
    for (; indents_.size() > 1; indents_.pop_back()) emit(Token::dedent);
    emit(Token::end);
    return std::move(tokens_);
  }

 private:
  std::string_view rest() const {
    return std::string_view(here_.source->text).substr(here_.offset);
  }
  char peek(std::size_t ahead = 0) const { return ahead < rest().size() ? rest()[ahead] : '\0'; }

  void skip(std::size_t count = 1) {
    const std::string_view skipped = rest().substr(0, count);
    here_.line += static_cast<int>(std::ranges::count(skipped, '\n'));
    here_.offset += skipped.size();
  }

  void emit(Token::Kind kind) { tokens_.push_back({.kind = kind, .where = here_}); }

  void end_line() {
    if (!at_line_start_) emit(Token::newline);
    at_line_start_ = true;
  }

  void indentation() {
    constexpr int tab_width = 8;
    int width = 0;
    for (; peek() == ' ' || peek() == '\t'; skip()) {
      width = peek() == ' ' ? width + 1 : (width / tab_width + 1) * tab_width;
    }
    if (rest().empty() || peek() == '\n' || peek() == '#') return;
    at_line_start_ = false;
    if (width > indents_.back()) {
      indents_.push_back(width);
      emit(Token::indent);
    }
    for (; width < indents_.back(); indents_.pop_back()) emit(Token::dedent);
    if (width != indents_.back()) {
      throw ModelError(
          here_,
          "this line's indentation matches no enclosing block; check for tabs mixed with spaces");
    }
  }

  void next_token() {
    const char c = peek();
    if (c == ' ' || c == '\t') {
      skip();
    } else if (c == '#') {
      skip(rest().find('\n'));
    } else if (c == '\\' && peek(1) == '\n') {
      skip(2);
    } else if (c == '\n') {
      if (open_brackets_.empty()) end_line();
      skip();
    } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      number();
    } else if (c == '"' || c == '\'') {
      string();
    } else if ((c == 'f' || c == 'F') && (peek(1) == '"' || peek(1) == '\'')) {
      skip();
      string(true);
    } else if (is_letter(c) && !typo_here()) {
      name();
    } else {
      symbol();
    }
  }

  std::optional<std::string_view> typo_here() const {
    for (const auto& [typed, advice] : typos) {
      if (rest().starts_with(typed)) return advice;
    }
    return typography_at(rest());
  }

  void name() {
    Token token{.kind = Token::name, .where = here_};
    for (; (is_letter(peek()) || is_digit(peek())) && !typo_here(); skip()) {
      token.text += peek();
    }
    tokens_.push_back(std::move(token));
  }

  void number() {
    Token token{.kind = Token::number, .where = here_};
    const auto digits = [&] {
      for (; is_digit(peek()) || (peek() == '_' && is_digit(peek(1))); skip()) {
        if (peek() != '_') token.text += peek();
      }
    };
    const auto take = [&](std::size_t count) {
      token.text += rest().substr(0, count);
      skip(count);
      digits();
    };
    digits();
    if (peek() == '.') take(1);
    if (peek() == 'e' || peek() == 'E') {
      const std::size_t prefix_length = peek(1) == '-' || peek(1) == '+' ? 2 : 1;
      if (is_digit(peek(prefix_length))) take(prefix_length);
    }
    if (peek() == 'j' || peek() == 'J') {
      token.kind = Token::imaginary;
      skip();
    }
    if (is_letter(peek()) && !typo_here()) {
      throw ModelError(here_, "a number cannot run into a name; to multiply, write 2 * x");
    }
    const char* first = token.text.data();
    if (std::from_chars(first, first + token.text.size(), token.value).ec != std::errc{}) {
      throw ModelError(token.where, "this number is out of range; use inf or 0 if you mean those");
    }
    tokens_.push_back(std::move(token));
  }

  /// An f-string becomes its pieces of text, with a field's tokens between each two.
  void string(bool is_formatted = false) {
    Token token{.kind = is_formatted ? Token::format_text : Token::string, .where = here_};
    const bool is_long = peek(1) == peek() && peek(2) == peek();
    const std::string quote(is_long ? 3 : 1, peek());
    for (skip(quote.size()); !rest().starts_with(quote); skip()) {
      if (rest().empty() || (peek() == '\n' && !is_long)) {
        throw ModelError(token.where,
                         fmt::format("this string is never closed; end it with {}", quote));
      }
      if (is_formatted && peek() == '{' && peek(1) != '{') {
        format_field(token);
        continue;
      }
      if (is_formatted && (peek() == '{' || peek() == '}') && peek(1) == peek()) skip();
      const std::size_t escape = peek() == '\\' ? R"(\"'nt)"sv.find(peek(1)) : std::string::npos;
      if (escape != std::string::npos) skip();
      token.text += escape == std::string::npos ? peek() : "\\\"'\n\t"sv[escape];
    }
    skip(quote.size());
    token.kind = Token::string;
    tokens_.push_back(std::move(token));
  }

  /// Reads one field of an f-string up to its closing brace, and leaves `text` empty for what
  /// follows.
  void format_field(Token& text) {
    constexpr std::size_t max_nesting = 200;
    const std::size_t text_token = tokens_.size();
    tokens_.push_back(text);
    text.text.clear();
    open_brackets_.push_back({Token::symbol, here_, "{"});
    const std::size_t depth = open_brackets_.size();
    if (depth > max_nesting) throw ModelError(here_, "this f-string nests too deeply");
    skip();
    const std::size_t first = here_.offset;
    const auto ends_expression = [&] {
      const bool is_alone = (peek() == '=' || peek() == '!') && peek(1) != '=';
      return open_brackets_.size() == depth && (peek() == '}' || peek() == ':' || is_alone);
    };
    while (!rest().empty() && !ends_expression()) next_token();
    if (peek() == '=') {
      skip(rest().find_first_not_of(' ', 1));
      tokens_[text_token].text += here_.source->text.substr(first, here_.offset - first);
    }
    const std::size_t length = rest().find_first_of("}\n");
    if (peek(length) != '}')
      throw ModelError(open_brackets_.back().where, "this '{' is never closed");
    tokens_.push_back({Token::format_spec, here_, std::string(rest().substr(0, length))});
    skip(length);
    open_brackets_.pop_back();
  }

  void symbol() {
    const auto* found = std::ranges::find_if(
        symbols, [&](std::string_view symbol) { return rest().starts_with(symbol); });
    if (const auto advice = typo_here()) throw ModelError(here_, *advice);
    if (found == symbols.end()) {
      if (peek() == '!')
        throw ModelError(
            here_, "there is no ! operator; use ~ on conditions on fields, or 'not' on numbers");
      if (peek() < ' ') throw ModelError(here_, "this is not text; a model is a UTF-8 text file");
      throw ModelError(here_, fmt::format("'{}' has no meaning in a model", peek()));
    }
    const Token& token = tokens_.emplace_back(Token{Token::symbol, here_, std::string(*found)});
    if (openers.find(peek()) != std::string::npos) open_brackets_.push_back(token);
    if (closers.find(peek()) != std::string::npos) close_bracket(token);
    skip(found->size());
  }

  void close_bracket(const Token& closer) {
    if (open_brackets_.empty()) {
      throw ModelError(closer.where, fmt::format("this '{}' closes nothing", closer.text));
    }
    const Token& opener = open_brackets_.back();
    if (openers.find(opener.text) != closers.find(closer.text)) {
      throw ModelError(closer.where, fmt::format("this '{}' does not match the '{}' on line {}",
                                                 closer.text, opener.text, opener.where.line));
    }
    open_brackets_.pop_back();
  }

  Position here_;
  bool at_line_start_ = true;
  std::vector<int> indents_{0};
  std::vector<Token> open_brackets_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(const Source& source) { return Lexer(source).run(); }

}  // namespace pinion::language
