#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "core/language/expression_parser.hpp"

namespace pinion::language {
namespace {

void expect_assignable(const Expression& target) {
  if (target.is_sequence()) {
    std::ranges::for_each(target.parts, expect_assignable);
  } else if (!target.is_name() && target.kind != Expression::subscript) {
    throw ModelError(target.token.where,
                     "only a name or an indexed part, such as x[1:-1], can be assigned to");
  }
}

class StatementParser {
 public:
  explicit StatementParser(const Source& source) : in_(source) {}

  Block file() {
    Block block;
    while (in_.peek().kind != Token::end) line(block);
    return block;
  }

 private:
  void line(Block& block) {
    if (in_.peek().kind == Token::indent) {
      throw ModelError(
          in_.peek().where,
          "this line is indented, but no def, for, while or if opens a block; to continue "
          "the line above, put the expression in ( )");
    }
    if (in_.peek().is("def")) return block.push_back(definition());
    if (in_.peek().is("for") || in_.peek().is("while")) return block.push_back(loop());
    if (in_.peek().is("if")) return block.push_back(branch());
    do {
      block.push_back(simple_statement());
    } while (in_.accept(";") && in_.peek().kind != Token::newline);
    if (in_.peek().kind != Token::newline) in_.unexpected("an operator or the end of the line");
    in_.take();
  }

  Block block() {
    const ExpressionParser::Nesting nesting(in_);
    in_.expect(":");
    Block body;
    if (in_.peek().kind != Token::newline) {
      line(body);
      return body;
    }
    in_.take();
    if (in_.peek().kind != Token::indent) in_.unexpected("an indented block");
    for (in_.take(); in_.peek().kind != Token::dedent;) line(body);
    in_.take();
    return body;
  }

  Statement definition() {
    Statement statement{Statement::definition, in_.take()};
    Expression function{Expression::lambda, in_.name().token};
    Definition definition{.name = function.token.text};
    in_.expect("(");
    in_.parameters(definition, ")");
    const int outer_loops = std::exchange(loops_, 0);
    ++functions_;
    definition.body = block();
    --functions_;
    loops_ = outer_loops;
    function.definition = std::make_shared<const Definition>(std::move(definition));
    statement.parts.push_back(std::move(function));
    return statement;
  }

  Statement loop() {
    Statement statement{in_.peek().is("for") ? Statement::loop : Statement::repetition, in_.take()};
    if (statement.kind == Statement::loop) {
      statement.parts.push_back(in_.targets());
      in_.expect("in");
    }
    statement.parts.push_back(statement.kind == Statement::loop ? in_.expressions()
                                                                : in_.expression());
    ++loops_;
    statement.blocks.push_back(block());
    --loops_;
    if (in_.peek().is("else"))
      throw ModelError(in_.peek().where,
                       "Pinion has no else after a loop; set a name before the break, and test it");
    return statement;
  }

  Statement branch() {
    Statement statement{Statement::branch, in_.take()};
    do {
      statement.parts.push_back(in_.expression());
      statement.blocks.push_back(block());
    } while (in_.accept("elif"));
    if (in_.accept("else")) statement.blocks.push_back(block());
    return statement;
  }

  Statement simple_statement() {
    // These words are keywords only where a name follows, so `state` can name an argument.
    constexpr std::array declarations{"const", "param", "state", "sensor", "probe"};
    const Token& word = in_.peek();
    const Token::Kind following = in_.peek(1).kind;
    if (following == Token::name &&
        std::ranges::any_of(declarations, std::bind_front(&Token::is, &word))) {
      return declaration();
    }
    // A name may follow any value, as in `axis and x`, so these two need what comes after it too.
    const Token& third = in_.peek(2);
    if ((word.is("axis") || word.is("clock")) && following == Token::name &&
        (third.is("=") || third.is(",") || third.is(";") || third.kind == Token::newline)) {
      return coordinate();
    }
    if (word.is("precision") && (following == Token::string || following == Token::name)) {
      Statement statement{Statement::precision, in_.take()};
      statement.parts.push_back(in_.expression());
      return statement;
    }
    if (word.is("from")) return import();
    if (word.is("assert")) return assertion();
    if (word.is("return") || word.is("break") || word.is("continue") || word.is("pass"))
      return jump();
    if (word.is("import")) return module();
    for (const char* lacking : {"class", "del", "global", "nonlocal", "raise", "with"}) {
      if (word.is(lacking) && following == Token::name)
        throw ModelError(word.where, fmt::format("Pinion has no '{}' statement", lacking));
    }
    return assignment_or_expression();
  }

  Statement declaration() {
    Statement statement{Statement::declaration, in_.take()};
    statement.parts.push_back(in_.name());
    if (statement.token.is("probe") && in_.at_statement_end()) return statement;
    in_.expect("=");
    statement.parts.push_back(in_.expressions());
    return statement;
  }

  Statement coordinate() {
    Statement statement{Statement::coordinate, in_.take()};
    statement.parts.push_back(in_.name());
    statement.parts.push_back(in_.accept("=") ? in_.expression() : statement.parts[0]);
    if (!in_.accept(",")) return statement;
    if (in_.peek(1).is("=") && in_.accept("units")) in_.take();
    statement.parts.push_back(in_.expression());
    return statement;
  }

  Statement import() {
    Statement statement{Statement::import, in_.take()};
    statement.parts.push_back(in_.name());
    if (in_.peek().is("."))
      throw ModelError(in_.peek().where,
                       "Pinion imports no submodules; write np.fft.fft and the like in full");
    in_.expect("import");
    const bool bracketed = in_.accept("(");
    do {
      const Expression name = in_.name();
      statement.parts.push_back(name);
      statement.parts.push_back(in_.accept("as") ? in_.name() : name);
    } while (in_.accept(",") && !in_.peek().is(")"));
    if (bracketed) in_.expect(")");
    return statement;
  }

  Statement module() {
    Statement statement{Statement::module, in_.take()};
    statement.parts.push_back(in_.name());
    if (!statement.parts[0].token.is("numpy") || in_.peek().is(".")) {
      throw ModelError(statement.token.where,
                       "operators need no import, and numpy is the only module; for your own file, "
                       "write: from solvers import rk4");
    }
    if (in_.accept("as")) statement.parts[0] = in_.name();
    return statement;
  }

  Statement assertion() {
    Statement statement{Statement::assertion, in_.take()};
    statement.parts.push_back(in_.expression());
    if (statement.parts[0].is_sequence()) {
      throw ModelError(statement.parts[0].token.where,
                       "a list is no condition; write assert COND, \"message\" without brackets");
    }
    if (in_.accept(",")) statement.parts.push_back(in_.expression());
    return statement;
  }

  Statement jump() {
    Statement statement{Statement::jump, in_.take()};
    const Token& word = statement.token;
    if (word.is("return") ? functions_ == 0 : !word.is("pass") && loops_ == 0) {
      throw ModelError(word.where,
                       fmt::format("'{}' belongs inside a {}", word.text,
                                   word.is("return") ? "def" : "for loop, or a while loop"));
    }
    if (word.is("return")) {
      statement.parts.push_back(in_.at_statement_end() ? Expression{} : in_.expressions());
    }
    return statement;
  }

  Statement assignment_or_expression() {
    Statement statement{Statement::expression, in_.peek()};
    statement.parts.push_back(in_.expressions());
    if (in_.peek().is("<==")) {
      statement.kind = Statement::feedback;
      statement.token = in_.take();
      statement.parts.push_back(in_.expressions());
      return statement;
    }
    constexpr std::array updates{
        "+=", "-=", "*=", "/=", "//=", "%=", "**=", "&=", "|=", "^=", "@="};
    if (std::ranges::any_of(updates, std::bind_front(&Token::is, &in_.peek()))) {
      expect_assignable(statement.parts[0]);
      statement.kind = Statement::update;
      statement.token = in_.take();
      statement.token.text.pop_back();
      statement.parts.push_back(in_.expressions());
      return statement;
    }
    while (in_.accept("=")) {
      expect_assignable(statement.parts.back());
      statement.kind = Statement::assignment;
      statement.parts.push_back(in_.expressions());
    }
    return statement;
  }

  ExpressionParser in_;
  int functions_ = 0;
  int loops_ = 0;
};

}  // namespace

Block parse(const Source& source) { return StatementParser(source).file(); }

Expression parse_expression(const Source& source) {
  ExpressionParser parser(source);
  Expression expression = parser.expressions();
  if (parser.peek().kind != Token::newline) parser.unexpected("the end of the value");
  return expression;
}

}  // namespace pinion::language
