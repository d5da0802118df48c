#include "core/language/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/circuit/control.hpp"
#include "core/numpy/table.hpp"

namespace pinion::language {
namespace {

double floor_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest + 0.0;
}

struct BinaryOperator {
  std::string_view op;
  FieldOperator on_fields;
  double (*on_numbers)(double, double);
  /// The narrowest kind of number that the result can be.
  Value::Kind least_kind = Value::Kind::integer;
  bool compares = false;
};

Field matrix_product(const Operand& a, const Operand& b) {
  const std::vector<Field> both = detail::as_fields("@", {a, b});
  return np::matmul(both[0], both[1]);
}

std::int64_t bits_of(double number) { return to_integer(number); }

#define NUMBERS(expression) [](double a, double b) { return static_cast<double>(expression); }
#define COMPARISON(op, on_fields) \
  BinaryOperator { #op, on_fields, NUMBERS(a op b), Value::Kind::boolean, true }
constexpr std::array binary_operators{
    BinaryOperator{"+", add, NUMBERS(a + b)},
    BinaryOperator{"-", subtract, NUMBERS(a - b)},
    BinaryOperator{"*", multiply, NUMBERS((a * b))},
    BinaryOperator{"/", divide, NUMBERS(a / b), Value::Kind::real},
    BinaryOperator{"//", floor_divide, NUMBERS(std::round((a - floor_remainder(a, b)) / b))},
    BinaryOperator{"%", floor_modulo, floor_remainder},
    BinaryOperator{"**", pow, NUMBERS(std::pow(a, b))},
    BinaryOperator{"&", np::bitwise_and, NUMBERS((bits_of(a) & bits_of(b))), Value::Kind::boolean},
    BinaryOperator{"|", np::bitwise_or, NUMBERS(bits_of(a) | bits_of(b)), Value::Kind::boolean},
    BinaryOperator{"^", np::bitwise_xor, NUMBERS(bits_of(a) ^ bits_of(b)), Value::Kind::boolean},
    BinaryOperator{"@", matrix_product, nullptr},
    COMPARISON(<, less),
    COMPARISON(<=, less_equal),
    COMPARISON(>, greater),
    COMPARISON(>=, greater_equal),
    COMPARISON(==, np::equal),
    COMPARISON(!=, np::not_equal),
};
#undef COMPARISON
#undef NUMBERS

const BinaryOperator& row_for(std::string_view op) {
  return *std::ranges::find(binary_operators, op, &BinaryOperator::op);
}

Value on_numbers(const BinaryOperator& row, const Value& a, const Value& b) {
  const Value::Kind kind = std::max({a.kind(), b.kind(), row.least_kind});
  if (row.op == "^" && kind != Value::Kind::boolean)
    reject("'^' needs booleans, but got {} and {}; write a power as x ** 2", a.describe(),
           b.describe());
  const double result = row.on_numbers(*a.number(), *b.number());
  return {result, row.compares ? Value::Kind::boolean
                               : (kind == Value::Kind::integer ? Value(result).kind() : kind)};
}

/// Converts an operand beside an array. Beside one of NumPy's, a list is a grid.
Field operand_beside(const Value& value, const ArrayRef& other, Circuit& circuit) {
  const bool is_grid = other.follows_numpy() && other.type().tensor.empty();
  return is_grid ? to_grid(value, circuit) : to_field_beside(value, other.type(), circuit);
}

bool follows_numpy(const Value& value) {
  return value.array() != nullptr && value.array()->follows_numpy();
}

/// NumPy joins two masks, and Pinion's own operators count them. A count is no integer array, so
/// that it is not taken for positions where a mask was meant.
Field sum_of(const Field& a, const Field& b, bool is_numpy) {
  if (is_numpy) return np::add(a, b);
  const bool counts =
      promoted(detail::dtype_of(a), detail::dtype_of(b)).kind == Value::Kind::boolean;
  return counts ? detail::with_dtype(a + b, {}) : a + b;
}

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
  if (a.is(ContainerKind::dict) && b.is(ContainerKind::dict)) {
    const Container& other = *b.container();
    return a.container()->keys.size() == other.keys.size() &&
           std::ranges::all_of(a.container()->keys, [&](const Value& key) {
             return other.find(key) != nullptr &&
                    are_equal(*a.container()->find(key), *other.find(key));
           });
  }
  if (const auto type = np::type_named_by(a);
      type && (a.function() != nullptr || b.function() != nullptr))
    return type == np::type_named_by(b);
  if (a.function() != nullptr || a.border() != nullptr) return a.is_same(b);
  return a.is_none() && b.is_none();
}

bool contains(const Value& whole, const Value& part) {
  if (whole.text() != nullptr) return whole.text()->find(to_text(part)) != std::string::npos;
  if (whole.is(ContainerKind::dict)) return whole.container()->find(part) != nullptr;
  return std::ranges::any_of(to_list(whole),
                             [&](const Value& item) { return are_equal(item, part); });
}

Value truth(bool holds) { return Value::truth(holds); }
ContainerKind kind_like(const Value& list) {
  return list.is(ContainerKind::tuple) ? ContainerKind::tuple : ContainerKind::list;
}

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
  return {std::move(all), kind_like(list)};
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
    return Value(std::move(both), kind_like(a));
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
  if (op == "is" || op == "is not") {
    const bool is_identity = a.array() != nullptr && b.array() != nullptr;
    if (is_identity) return truth(a.is_same(b) == (op == "is"));
    return binary(op == "is" ? "==" : "!=", a, b, circuit);
  }
  const BinaryOperator& row = row_for(op);
  const bool is_equality = op == "==" || op == "!=";
  if (is_equality && a.is_none() != b.is_none()) return truth(op == "!=");
  if (const ArrayRef* array = a.array() != nullptr ? a.array() : b.array()) {
    if (is_equality && (a.text() != nullptr || b.text() != nullptr)) return truth(op == "!=");
    const auto operand = [&](const Value& value) {
      return op == "@" ? to_grid(value, circuit) : operand_beside(value, *array, circuit);
    };
    const Field left = operand(a);
    const Field right = operand(b);
    Value result = op == "+" ? sum_of(left, right, follows_numpy(a) || follows_numpy(b))
                             : row.on_fields(left, right);
    inherit_numpy(result, a);
    inherit_numpy(result, b);
    return result;
  }
  if (is_equality) return truth(are_equal(a, b) == (op == "=="));
  if ((op == "/" || op == "//" || op == "%") && as_complex(b) == Value::Complex{}) {
    reject("division by zero; write inf or nan if you mean those");
  }
  if (a.number() != nullptr && b.number() != nullptr && row.on_numbers != nullptr)
    return on_numbers(row, a, b);

  const auto left = as_complex(a);
  const auto right = as_complex(b);
  const auto result = left && right ? on_complex(op, *left, *right) : on_sequences(op, a, b);
  if (result) return *result;
  const bool has_list = a.list() != nullptr || b.list() != nullptr;
  reject(
      "'{}' cannot take {} and {}{}", op, a.describe(), b.describe(),
      has_list
          ? "; for arithmetic on each item, make it a field first: field([...]) or np.array([...])"
          : "");
}

FieldOperator field_operator(std::string_view op) {
  if (op == "@") reject("Pinion has no '@=' on a part of an array; write x[...] = x[...] @ y");
  return row_for(op).on_fields;
}

Value unary(std::string_view op, const Value& x) {
  if (op == "not") {
    const Value holds = truth_of(x);
    return holds.number() != nullptr ? truth(*holds.number() == 0)
                                     : np::logical_not(*holds.field());
  }
  if (x.field() != nullptr) {
    Value result = op == "+" ? *x.field() : (op == "-" ? -*x.field() : np::invert(*x.field()));
    inherit_numpy(result, x);
    return result;
  }
  if (op == "~" && x.number() != nullptr && x.kind() == Value::Kind::boolean)
    return truth(*x.number() == 0);
  if (op == "~") return static_cast<double>(~to_integer(x));
  if (x.number() != nullptr)
    return op == "-" ? Value(-*x.number(), std::max(x.kind(), Value::Kind::integer)) : x;
  if (x.complex() != nullptr) return op == "-" ? -*x.complex() : x;
  reject("'{}' needs a number or a field, but got {}", op, x.describe());
}

void inherit_numpy(const Value& result, const Value& operand) {
  // A result that has been seen before is an older array, which keeps its rules.
  if (result.array() != nullptr && result.array()->memory()->epoch == 0 && follows_numpy(operand))
    result.array()->follow_numpy();
}

Value truth_of(const Value& value) {
  // The conditions of a solver with constant inputs are left to the device, like its other work.
  constexpr std::int64_t max_work = 2048;
  if (value.field() != nullptr)
    return at_build_time(detail::as_condition(*value.field()), max_work);
  if (const auto number = as_complex(value)) return truth(*number != Value::Complex{});
  if (value.text() != nullptr) return truth(!value.text()->empty());
  if (value.container() != nullptr) return truth(!value.container()->items.empty());
  return truth(!value.is_none());
}

bool is_true(const Value& value) {
  const Value holds = truth_of(value);
  if (holds.number() == nullptr)
    reject(
        "this condition must be known at build time, but got {}; choose between values with "
        "np.where(condition, a, b)",
        value.describe());
  return *holds.number() != 0;
}

}  // namespace pinion::language
