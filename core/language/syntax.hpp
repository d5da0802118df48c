// The syntax tree of a model, and the functions that parse source into it.
#pragma once

#include <memory>
#include <vector>

#include "core/language/lexer.hpp"

namespace pinion::language {

struct Definition;

struct Expression {
  /// The comment on each kind says what `parts` holds, in order, and which other members are used.
  enum Kind : std::uint8_t {
    absent,         ///< A part that was left out.
    atom,           ///< `token` is a name or a literal.
    list,           ///< The items.
    tuple,          ///< The items.
    dict,           ///< Tuples of a key and its value, or one comprehension of such.
    starred,        ///< A list whose items stand in its place.
    formatted,      ///< The pieces and fields of an f-string. `op_tokens` has the format of each.
    attribute,      ///< Subject. `token` is the attribute's name.
    unary,          ///< `token`, applied to the one part.
    arithmetic,     ///< Operands of `op_tokens`, left to right. Flat, to keep long sums shallow.
    comparison,     ///< Parts, each compared with the next by `op_tokens`.
    logical,        ///< Parts, joined by `token`: `and` or `or`.
    conditional,    ///< Condition, value if true, value if false.
    call,           ///< Callee, then arguments. `op_tokens` has the keywords of the last ones.
    subscript,      ///< Subject, index.
    range,          ///< Start, stop, step.
    comprehension,  ///< Item, then clauses.
    loop_clause,    ///< Target, list.
    filter_clause,  ///< Condition.
    lambda,         ///< No parts; the function is in `definition`.
  };

  Kind kind = absent;
  Token token{};
  std::vector<Expression> parts{};
  /// The operators between the parts, or for a call the names of its keyword arguments.
  std::vector<Token> op_tokens{};
  std::shared_ptr<const Definition> definition{};

  bool is_name() const { return kind == atom && token.kind == Token::name; }
  bool is_sequence() const { return kind == list || kind == tuple; }
};

struct Statement;
using Block = std::vector<Statement>;

/// A statement. The comment on each kind says what `parts` and `blocks` hold, in order.
struct Statement {
  enum Kind : std::uint8_t {
    expression,   ///< Value.
    declaration,  ///< Name, value. `token` is const, param, state, sensor or probe.
    coordinate,   ///< Name, value, units. `token` is axis or clock.
    assignment,   ///< Targets, then the value.
    update,       ///< Target, value. `token` is the operator of `+=` or its like, without the `=`.
    feedback,     ///< State, next value.
    import,       ///< Module, then pairs of a name and its local name.
    module,       ///< The name that `import numpy` binds.
    assertion,    ///< Condition, message.
    precision,    ///< Value.
    definition,   ///< A lambda that has a name.
    jump,         ///< `token` is return (with a value), break, continue or pass.
    loop,         ///< Target, list; one block.
    repetition,   ///< The condition of a `while`; one block.
    branch,       ///< Conditions, with a block each, and perhaps one more block for `else`.
  };

  Kind kind = expression;
  Token token{};
  std::vector<Expression> parts{};
  std::vector<Block> blocks{};
};

/// A function, from a `def` or a `lambda`.
struct Definition {
  std::string name;
  std::vector<std::string> parameters{};
  /// The default values of the last parameters.
  std::vector<Expression> defaults{};
  Block body{};
};

Block parse(const Source& source);
/// Parses a source that holds one expression and nothing else.
Expression parse_expression(const Source& source);

}  // namespace pinion::language
