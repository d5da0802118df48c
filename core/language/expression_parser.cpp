#include "core/language/expression_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace pinion::language {
namespace {

constexpr int max_nesting = 200;

bool is_name(const Token& token) {
  constexpr std::array reserved{"and",    "as",  "assert", "break", "continue", "def",  "elif",
                                "else",   "for", "from",   "if",    "import",   "in",   "is",
                                "lambda", "not", "or",     "pass",  "return",   "while"};
  return token.kind == Token::name && std::ranges::find(reserved, token.text) == reserved.end();
}

std::string describe(const Token& token) {
  switch (token.kind) {
    case Token::newline: return "the end of the line";
    case Token::indent: return "an indented line";
    case Token::dedent: return "the end of the block";
    case Token::end: return "the end of the file";
    case Token::format_text: return "an f-string";
    case Token::format_spec: return "the end of the f-string's field";
    case Token::string: return fmt::format("the string \"{}\"", token.text);
    default: return fmt::format("'{}'", token.text);
  }
}

template <class... Parts>
Expression node(Expression::Kind kind, Token token, Parts... parts) {
  Expression made{.kind = kind, .token = std::move(token)};
  (made.parts.push_back(std::move(parts)), ...);
  return made;
}

}  // namespace

ExpressionParser::Nesting::Nesting(ExpressionParser& parser)
    : parser_(parser), outer_(parser.depth_) {
  deepen();
}

void ExpressionParser::Nesting::deepen() {
  if (++parser_.depth_ > max_nesting) {
    throw ModelError(
        parser_.peek().where,
        fmt::format("this nests more than {} deep; name some of its parts", max_nesting));
  }
}

const Token& ExpressionParser::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

Token ExpressionParser::take() {
  Token token = peek();
  ++next_;
  return token;
}

bool ExpressionParser::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  ++next_;
  return true;
}

void ExpressionParser::expect(std::string_view spelling) {
  if (!accept(spelling)) unexpected(fmt::format("'{}'", spelling));
}

void ExpressionParser::unexpected(std::string_view wanted) const {
  throw ModelError(peek().where, fmt::format("expected {}, but got {}", wanted, describe(peek())));
}

bool ExpressionParser::at_statement_end() const {
  return peek().kind == Token::newline || peek().is(";");
}

bool ExpressionParser::next_is(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [&](std::string_view one) { return peek().is(one); });
}

Expression ExpressionParser::name() {
  if (!is_name(peek())) unexpected("a name");
  return node(Expression::atom, take());
}

Expression ExpressionParser::targets() {
  const Nesting nesting(*this);
  Expression all = node(Expression::list, peek());
  do {
    if (next_is({"(", "["})) {
      const bool is_parenthesis = take().is("(");
      all.parts.push_back(targets());
      expect(is_parenthesis ? ")" : "]");
    } else {
      all.parts.push_back(name());
    }
  } while (accept(","));
  return all.parts.size() == 1 ? std::move(all.parts[0]) : std::move(all);
}

void ExpressionParser::parameters(Definition& definition, std::string_view closer) {
  while (!accept(closer)) {
    if (next_is({"*", "**"}))
      throw ModelError(peek().where, "Pinion has no *args or **kwargs; take a list or a dict");
    const Token parameter = name().token;
    if (closer != ":" && peek().is(":"))
      throw ModelError(peek().where, "Pinion has no type hints; leave this one out");
    if (std::ranges::count(definition.parameters, parameter.text) > 0) {
      throw ModelError(parameter.where,
                       fmt::format("there is already a parameter '{}'", parameter.text));
    }
    definition.parameters.push_back(parameter.text);
    if (accept("=")) {
      definition.defaults.push_back(expression());
    } else if (!definition.defaults.empty()) {
      throw ModelError(parameter.where,
                       "a parameter without a default cannot follow one that has a default");
    }
    if (!peek().is(closer) && !accept(",")) unexpected(fmt::format("',' or '{}'", closer));
  }
}

Expression ExpressionParser::expressions() {
  Expression all = node(Expression::tuple, peek());
  all.parts.push_back(item());
  if (!peek().is(",")) return std::move(all.parts[0]);
  while (accept(",") && !at_statement_end() && !next_is({"=", ":"})) all.parts.push_back(item());
  return all;
}

Expression ExpressionParser::item() {
  if (!peek().is("*")) return expression();
  Token star = take();
  return node(Expression::starred, std::move(star), expression());
}

Expression ExpressionParser::expression() {
  const Nesting nesting(*this);
  if (peek().is("lambda")) return lambda();
  Expression value = disjunction();
  if (!peek().is("if")) return value;
  Token keyword = take();
  Expression condition = disjunction();
  expect("else");
  return node(Expression::conditional, std::move(keyword), std::move(condition), std::move(value),
              expression());
}

Expression ExpressionParser::lambda() {
  Expression function = node(Expression::lambda, take());
  Definition definition{.name = "lambda"};
  parameters(definition, ":");
  Statement& result = definition.body.emplace_back(
      Statement{Statement::jump, {Token::name, peek().where, "return"}});
  result.parts.push_back(expression());
  function.definition = std::make_shared<const Definition>(std::move(definition));
  return function;
}

Expression ExpressionParser::chain(Expression::Kind kind, Rule operand,
                                   std::initializer_list<std::string_view> spellings) {
  Expression first = (this->*operand)();
  if (!next_is(spellings)) return first;
  Expression all = node(kind, peek(), std::move(first));
  while (next_is(spellings)) {
    Token& op = all.op_tokens.emplace_back(take());
    if (op.is("not")) {
      expect("in");
      op.text = "not in";
    }
    if (op.is("is")) op.text = accept("not") ? "is not" : "is";
    all.parts.push_back((this->*operand)());
  }
  return all;
}

Expression ExpressionParser::disjunction() {
  return chain(Expression::logical, &ExpressionParser::conjunction, {"or"});
}

Expression ExpressionParser::conjunction() {
  return chain(Expression::logical, &ExpressionParser::negation, {"and"});
}

Expression ExpressionParser::negation() {
  if (!peek().is("not")) return comparison();
  const Nesting nesting(*this);
  Token keyword = take();
  return node(Expression::unary, std::move(keyword), negation());
}

Expression ExpressionParser::comparison() {
  return chain(Expression::comparison, &ExpressionParser::either,
               {"<", "<=", ">", ">=", "==", "!=", "in", "not", "is"});
}

Expression ExpressionParser::either() {
  return chain(Expression::arithmetic, &ExpressionParser::exclusive, {"|"});
}

Expression ExpressionParser::exclusive() {
  return chain(Expression::arithmetic, &ExpressionParser::both, {"^"});
}

Expression ExpressionParser::both() {
  return chain(Expression::arithmetic, &ExpressionParser::sum, {"&"});
}

Expression ExpressionParser::sum() {
  return chain(Expression::arithmetic, &ExpressionParser::product, {"+", "-"});
}

Expression ExpressionParser::product() {
  return chain(Expression::arithmetic, &ExpressionParser::signed_power, {"*", "/", "//", "%", "@"});
}

Expression ExpressionParser::signed_power() {
  if (next_is({"-", "+", "~"})) {
    const Nesting nesting(*this);
    Token sign = take();
    return node(Expression::unary, std::move(sign), signed_power());
  }
  Expression base = postfix();
  if (!peek().is("**")) return base;
  const Nesting nesting(*this);
  const Token op = take();
  Expression power = node(Expression::arithmetic, op, std::move(base), signed_power());
  power.op_tokens.push_back(op);
  return power;
}

Expression ExpressionParser::postfix() {
  Expression value = atom();
  if (!next_is({"(", "[", "."})) return value;
  for (Nesting nesting(*this); next_is({"(", "[", "."}); nesting.deepen()) {
    if (accept(".")) {
      Token attribute = name().token;
      value = node(Expression::attribute, std::move(attribute), std::move(value));
      continue;
    }
    if (peek().is("(")) {
      value = call(std::move(value));
      continue;
    }
    value = node(Expression::subscript, take(), std::move(value));
    Expression index = node(Expression::tuple, peek(), Expression{});
    index.parts[0] = subscript();
    const bool is_tuple = peek().is(",") || index.parts[0].kind == Expression::starred;
    while (accept(",") && !peek().is("]")) index.parts.push_back(subscript());
    value.parts.push_back(is_tuple ? std::move(index) : std::move(index.parts[0]));
    expect("]");
  }
  return value;
}

Expression ExpressionParser::subscript() {
  const auto bound = [&] { return next_is({":", ",", "]"}) ? Expression{} : expression(); };
  Expression range = node(Expression::range, peek());
  range.parts.push_back(peek().is(":") ? Expression{} : item());
  if (!accept(":")) return std::move(range.parts[0]);
  range.parts.push_back(bound());
  range.parts.push_back(accept(":") ? bound() : Expression{});
  return range;
}

Expression ExpressionParser::call(Expression callee) {
  Token start = callee.token;
  Expression all = node(Expression::call, std::move(start), std::move(callee));
  for (take(); !accept(")");) {
    if (is_name(peek()) && peek(1).is("=")) {
      all.op_tokens.push_back(take());
      take();
    } else if (!all.op_tokens.empty()) {
      unexpected("name=value, since a keyword argument came before");
    }
    Expression value = all.op_tokens.empty() ? item() : expression();
    all.parts.push_back(peek().is("for") ? comprehension(std::move(value)) : std::move(value));
    if (!peek().is(")") && !accept(",")) unexpected("',' or ')'");
  }
  return all;
}

Expression ExpressionParser::comprehension(Expression item) {
  Expression all = node(Expression::comprehension, peek(), std::move(item));
  for (Nesting nesting(*this); next_is({"for", "if"}); nesting.deepen()) {
    const Token keyword = take();
    Expression clause =
        node(keyword.is("for") ? Expression::loop_clause : Expression::filter_clause, keyword);
    if (keyword.is("for")) {
      clause.parts.push_back(targets());
      expect("in");
    }
    clause.parts.push_back(disjunction());
    all.parts.push_back(std::move(clause));
  }
  return all;
}

Expression ExpressionParser::bracketed() {
  Expression all = node(Expression::list, take());
  const bool is_parenthesis = all.token.is("(");
  const std::string_view closer = is_parenthesis ? ")" : "]";
  if (is_parenthesis) all.kind = Expression::tuple;
  while (!accept(closer)) {
    Expression value = item();
    if (all.parts.empty() && peek().is("for")) {
      value = comprehension(std::move(value));
      expect(closer);
      return value;
    }
    if (all.parts.empty() && is_parenthesis && accept(closer)) return value;
    all.parts.push_back(std::move(value));
    if (!peek().is(closer) && !accept(",")) unexpected(fmt::format("',' or '{}'", closer));
  }
  return all;
}

Expression ExpressionParser::dict() {
  Expression all = node(Expression::dict, take());
  while (!accept("}")) {
    Expression entry = node(Expression::tuple, peek());
    entry.parts.push_back(expression());
    if (!accept(":")) unexpected("':' after a dict's key (Pinion has no sets)");
    entry.parts.push_back(expression());
    const bool is_comprehension = all.parts.empty() && peek().is("for");
    all.parts.push_back(is_comprehension ? comprehension(std::move(entry)) : std::move(entry));
    if (!peek().is("}") && (is_comprehension || !accept(","))) unexpected("',' or '}'");
  }
  return all;
}

Expression ExpressionParser::strings() {
  Expression all = node(Expression::formatted, peek());
  Expression text = node(Expression::atom, {Token::string, peek().where});
  while (peek().kind == Token::string || peek().kind == Token::format_text) {
    const Token piece = take();
    text.token.text += piece.text;
    if (piece.kind == Token::string) continue;
    all.parts.push_back(text);
    text.token.text.clear();
    all.parts.push_back(expressions());
    if (peek().kind != Token::format_spec) unexpected("'}'");
    all.op_tokens.emplace_back();
    all.op_tokens.push_back(take());
  }
  if (all.parts.empty()) return text;
  all.parts.push_back(std::move(text));
  all.op_tokens.emplace_back();
  return all;
}

Expression ExpressionParser::atom() {
  if (next_is({"(", "["})) return bracketed();
  if (peek().is("{")) return dict();
  const Token::Kind kind = peek().kind;
  if (kind == Token::string || kind == Token::format_text) return strings();
  if (!is_name(peek()) && kind != Token::number && kind != Token::imaginary && !peek().is("..."))
    unexpected("a value");
  return node(Expression::atom, take());
}

}  // namespace pinion::language
