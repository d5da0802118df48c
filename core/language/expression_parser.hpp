#pragma once

#include <initializer_list>

#include "core/language/syntax.hpp"

namespace pinion::language {

/// Parses Python's expression grammar, by recursive descent over a token stream.
class ExpressionParser {
 public:
  explicit ExpressionParser(const Source& source) : tokens_(tokenize(source)) {}

  const Token& peek(std::size_t ahead = 0) const;
  Token take();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  [[noreturn]] void unexpected(std::string_view wanted) const;
  bool at_statement_end() const;

  Expression expression();
  /// Parses one expression, or several separated by commas, which make a list.
  Expression expressions();
  Expression name();
  /// Parses what a `for` binds: a name, or a list of targets.
  Expression targets();
  /// Parses a parameter list such as `a, b=1`, up to and including `closer`.
  void parameters(Definition& definition, std::string_view closer);

  /// Counts one level of nesting during its lifetime, and throws if the nesting is too deep.
  class Nesting {
   public:
    explicit Nesting(ExpressionParser& parser);
    ~Nesting() { parser_.depth_ = outer_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    void deepen();

   private:
    ExpressionParser& parser_;
    int outer_;
  };

 private:
  using Rule = Expression (ExpressionParser::*)();

  bool next_is(std::initializer_list<std::string_view> spellings) const;
  Expression chain(Expression::Kind kind, Rule operand,
                   std::initializer_list<std::string_view> spellings);
  Expression lambda();
  Expression disjunction();
  Expression conjunction();
  Expression negation();
  Expression comparison();
  Expression either();
  Expression exclusive();
  Expression both();
  Expression sum();
  Expression product();
  Expression signed_power();
  Expression postfix();
  Expression atom();
  Expression strings();
  Expression dict();
  /// Parses an expression that may have a `*` in front.
  Expression item();
  Expression bracketed();
  Expression comprehension(Expression item);
  Expression call(Expression callee);
  Expression subscript();

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace pinion::language
