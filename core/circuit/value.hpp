// The values of the model language, and their conversion to the types that operators take.
#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <optional>
#include <pinion/operators.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pinion {

class Value;
struct Arguments;

struct Function {
  std::string name;
  std::function<Value(const Arguments&)> call;
  /// Whether one call can visit every item of a list, and so counts as that much evaluation work.
  bool takes_lists_whole = true;
};

/// Refuses a list whose `Value::weight` is over the limit. Lists share their items, so a few lines
/// could otherwise describe one that is far too long to visit.
void check_list_weight(std::int64_t weight);

/// A value of the model language. It is immutable, and cheap to copy. All build-time reals are
/// doubles; True and False are 1 and 0.
class Value {
 public:
  using List = std::vector<Value>;
  using Complex = std::complex<double>;

  /// Makes the value None.
  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Value(double number) : held_(number) {}
  Value(Complex number) : held_(number) {}
  Value(std::string text) : held_(std::move(text)) {}
  Value(Field field) : held_(std::make_shared<const Field>(std::move(field))) {}
  Value(State state) : held_(std::make_shared<const State>(std::move(state))) {}
  Value(List items, bool is_range = false);
  Value(Function function) : held_(std::make_shared<const Function>(std::move(function))) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_none() const { return held_.index() == 0; }
  // Each of these is null if the value is of another kind. A state is a field too.
  const double* number() const { return std::get_if<double>(&held_); }
  const Complex* complex() const { return std::get_if<Complex>(&held_); }
  const std::string* text() const { return std::get_if<std::string>(&held_); }
  const State* state() const;
  const Field* field() const;
  const List* list() const;
  const Function* function() const;

  /// Counts the value's items and characters, through all levels of lists.
  std::int64_t weight() const;
  /// Whether it is a list that `range` made.
  bool is_range() const { return is_range_; }
  /// Whether it is a number, a string or a list of such.
  bool is_build_time() const;
  /// Describes the value for a message: "the number 3", "a scalar field [4]".
  std::string describe() const;
  /// Returns the value as it would be written in a model.
  std::string literal() const;

 private:
  template <class T>
  const T* shared() const;

  std::variant<std::monostate, double, Complex, std::string, std::shared_ptr<const Field>,
               std::shared_ptr<const State>, std::shared_ptr<const List>,
               std::shared_ptr<const Function>>
      held_;
  std::int32_t weight_ = 0;
  int nesting_ = 0;
  bool is_range_ = false;
};

/// The arguments of one call in a model.
struct Arguments {
  std::vector<Value> positional{};
  std::vector<std::string> keywords{};
  std::vector<Value> keyword_values{};
};

double to_number(const Value& value);
std::int64_t to_integer(const Value& value);
const std::string& to_text(const Value& value);
const Value::List& to_list(const Value& value);
/// Takes a list of whole numbers, or a single one.
Shape to_shape(const Value& value);
/// Takes a number, or evenly nested lists of numbers.
Array to_array(const Value& value);
/// A number becomes a 0-D field, and a list a constant one.
Field to_field(const Value& value, Circuit& circuit);
/// Converts the operand beside a field of type `other`. A list becomes a vector or matrix, unless
/// it has that field's shape.
Field to_field_beside(const Value& value, const FieldType& other, Circuit& circuit);
/// Converts a number to a 0-D field, and a list to a vector or matrix. Its items may be scalar
/// fields.
Field to_tensor(const Value& value, Circuit& circuit);
/// Only for a filter does the error for an unknown name offer "valid" and "full".
Border to_border(const Value& value, bool is_for_filter);
/// Takes for each axis `[start, stop]`, `[start, stop, step]` or a `range`.
std::vector<Range> to_ranges(const Value& value);
/// Takes margins in the forms of the widths of `np.pad`.
std::vector<Margins> to_margins(const Value& value);

/// Matches a call to a function's parameters. An entry is null where the call leaves a parameter
/// out. Leaving out one of the first `required` is an error.
std::vector<const Value*> bind_arguments(const std::string& function,
                                         const std::vector<std::string>& parameters,
                                         std::size_t required, const Arguments& arguments);

}  // namespace pinion
