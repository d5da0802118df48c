#include "core/language/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/range.hpp"

namespace pinion::language {
namespace {

double floor_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest + 0.0;
}

struct BinaryOperator {
  std::string_view op;
  Field (*on_fields)(const Operand&, const Operand&);
  double (*on_numbers)(double, double);
};

#define NUMBERS(expression) [](double a, double b) { return static_cast<double>(expression); }
constexpr std::array binary_operators{
    BinaryOperator{"+", add, NUMBERS(a + b)},
    BinaryOperator{"-", subtract, NUMBERS(a - b)},
    BinaryOperator{"*", multiply, NUMBERS((a * b))},
    BinaryOperator{"/", divide, NUMBERS(a / b)},
    BinaryOperator{"//", floor_divide, NUMBERS(std::round((a - floor_remainder(a, b)) / b))},
    BinaryOperator{"%", floor_modulo, floor_remainder},
    BinaryOperator{"**", pow, NUMBERS(std::pow(a, b))},
    BinaryOperator{"<", less, NUMBERS(a < b)},
    BinaryOperator{"<=", less_equal, NUMBERS(a <= b)},
    BinaryOperator{">", greater, NUMBERS(a > b)},
    BinaryOperator{">=", greater_equal, NUMBERS(a >= b)},
    BinaryOperator{"==", equal, NUMBERS(a == b)},
    BinaryOperator{"!=", not_equal, NUMBERS(a != b)},
};
#undef NUMBERS

std::optional<Value::Complex> as_complex(const Value& value) {
  if (value.number() != nullptr) return *value.number();
  if (value.complex() != nullptr) return *value.complex();
  return std::nullopt;
}

bool are_equal(const Value& a, const Value& b) {
  if (a.field() != nullptr || b.field() != nullptr) {
    reject("fields cannot be compared at build time; compare them one by one, to get a field");
  }
  if (as_complex(a) && as_complex(b)) return as_complex(a) == as_complex(b);
  if (a.text() != nullptr && b.text() != nullptr) return *a.text() == *b.text();
  if (a.list() != nullptr && b.list() != nullptr)
    return std::ranges::equal(*a.list(), *b.list(), are_equal);
  if (a.function() != nullptr) return a.function() == b.function();
  return a.is_none() && b.is_none();
}

bool contains(const Value& whole, const Value& part) {
  if (whole.text() != nullptr) return whole.text()->find(to_text(part)) != std::string::npos;
  return std::ranges::any_of(to_list(whole),
                             [&](const Value& item) { return are_equal(item, part); });
}

Value truth(bool holds) { return holds ? 1.0 : 0.0; }

std::optional<Value> on_complex(std::string_view op, Value::Complex a, Value::Complex b) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return a / b;
  if (op == "**") return std::pow(a, b);
  return std::nullopt;
}

Value repeated(const Value& list, std::int64_t times) {
  const Value::List& items = *list.list();
  check_list_length(static_cast<double>(items.size()) * static_cast<double>(times));
  check_list_weight(items.empty() || times < 0 ? 0 : list.weight() * times);
  Value::List all;
  for (; times > 0 && !items.empty(); --times) all.insert(all.end(), items.begin(), items.end());
  return all;
}

std::optional<Value> on_sequences(std::string_view op, const Value& a, const Value& b) {
  if (op == "+" && a.text() != nullptr && b.text() != nullptr) {
    check_list_length(static_cast<double>(a.text()->size() + b.text()->size()));
    return *a.text() + *b.text();
  }
  if (op == "+" && a.list() != nullptr && b.list() != nullptr) {
    check_list_length(static_cast<double>(a.list()->size() + b.list()->size()));
    Value::List both = *a.list();
    both.insert(both.end(), b.list()->begin(), b.list()->end());
    return both;
  }
  const auto is_whole = [](const Value& value) {
    return value.number() != nullptr && *value.number() == std::floor(*value.number());
  };
  if (op == "*" && a.list() != nullptr && is_whole(b)) return repeated(a, to_integer(b));
  if (op == "*" && b.list() != nullptr && is_whole(a)) return repeated(b, to_integer(a));
  return std::nullopt;
}

}  // namespace

void check_list_length(double length) {
  constexpr double max_length = 4'000'000;
  if (length > max_length) {
    reject("a list holds at most {} items, but this one would have {}; use a field instead",
           max_length, length);
  }
}

Value binary(std::string_view op, const Value& a, const Value& b, Circuit& circuit) {
  if (op == "in" || op == "not in") return truth(contains(b, a) == (op == "in"));
  const BinaryOperator& row = *std::ranges::find(binary_operators, op, &BinaryOperator::op);
  const bool is_equality = op == "==" || op == "!=";
  if (is_equality && a.is_none() != b.is_none()) return truth(op == "!=");
  if (const Field* field = a.field() != nullptr ? a.field() : b.field()) {
    return row.on_fields(to_field_beside(a, field->type(), circuit),
                         to_field_beside(b, field->type(), circuit));
  }
  if (is_equality) return truth(are_equal(a, b) == (op == "=="));
  if ((op == "/" || op == "//" || op == "%") && as_complex(b) == Value::Complex{}) {
    reject("division by zero; write inf or nan if you mean those");
  }
  if (a.number() != nullptr && b.number() != nullptr)
    return row.on_numbers(*a.number(), *b.number());

  const auto left = as_complex(a);
  const auto right = as_complex(b);
  const auto result = left && right ? on_complex(op, *left, *right) : on_sequences(op, a, b);
  if (result) return *result;
  const bool has_list = a.list() != nullptr || b.list() != nullptr;
  reject("'{}' cannot take {} and {}{}", op, a.describe(), b.describe(),
         has_list ? "; for arithmetic on each item, make it a field first: field([...])" : "");
}

Value unary(std::string_view op, const Value& x) {
  if (op == "not") return truth(!is_true(x));
  if (x.field() != nullptr) return op == "-" ? -*x.field() : *x.field();
  if (x.number() != nullptr) return op == "-" ? -*x.number() : x;
  if (x.complex() != nullptr) return op == "-" ? -*x.complex() : x;
  reject("'{}' needs a number or a field, but got {}", op, x.describe());
}

Value index(const Value& subject, const std::vector<Subscript>& subscripts) {
  if (subject.field() != nullptr) return subscript(*subject.field(), subscripts);
  if (subject.list() == nullptr)
    reject("only a list or a field can be indexed, not {}", subject.describe());
  if (subscripts.size() != 1) reject("a list takes one index at a time; write xs[i][j]");
  const Value::List& items = *subject.list();
  const std::int64_t length = std::ssize(items);
  if (const auto* position = std::get_if<std::int64_t>(subscripts.data())) {
    if (*position < -length || *position >= length) {
      reject("index {} is outside {}; indices count from 0", *position, subject.describe());
    }
    return items[floor_mod(*position, length)];
  }
  const Progression kept = resolve(std::get<Range>(subscripts[0]), length);
  Value::List part;
  for (std::int64_t i = 0; i < kept.count; ++i) part.push_back(items[kept.first + i * kept.step]);
  return part;
}

bool is_true(const Value& value) {
  if (value.field() != nullptr) {
    reject(
        "if, and, or and not need a value known at build time, but got {}; on fields use "
        "where(condition, a, b), a * b, max(a, b) and 1 - a",
        value.describe());
  }
  if (const auto number = as_complex(value)) return *number != Value::Complex{};
  if (value.text() != nullptr) return !value.text()->empty();
  if (value.list() != nullptr) return !value.list()->empty();
  return !value.is_none();
}

}  // namespace pinion::language
