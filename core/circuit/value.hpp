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
  /// Whether it can go through all the items of a list in one step of evaluation.
  bool takes_lists_whole = true;
};

/// Refuses a list of so great a `Value::weight`. Lists share their items, so a few lines could
/// otherwise describe one that takes for ever to go through.
void check_list_weight(std::int64_t weight);

/// Immutable, and cheap to copy. All build-time reals are doubles; True and False are 1 and 0.
class Value {
 public:
  using List = std::vector<Value>;
  using Complex = std::complex<double>;

  /// None.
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

  /// Its items and characters, through all levels of lists.
  std::int64_t weight() const;
  /// Whether it is a list that `range` made.
  bool is_range() const { return is_range_; }
  /// Whether it is a number, a string or a list of such.
  bool is_build_time() const;
  /// For messages: "the number 3", "a scalar field [4]".
  std::string describe() const;
  /// As it would be written in a model.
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

/// What a call passes.
struct Arguments {
  std::vector<Value> positional{};
  std::vector<std::string> keywords{};
  std::vector<Value> keyword_values{};
};

double to_number(const Value& value);
std::int64_t to_integer(const Value& value);
const std::string& to_text(const Value& value);
const Value::List& to_list(const Value& value);
/// A list of whole numbers, or a single one.
Shape to_shape(const Value& value);
/// A number, or evenly nested lists of them.
Array to_array(const Value& value);
/// A number becomes a 0-D field, and a list a constant one.
Field to_field(const Value& value, Circuit& circuit);
/// The same, but a list that meets `other` is a vector or matrix, unless it has other's field
/// shape.
Field to_field_beside(const Value& value, const FieldType& other, Circuit& circuit);
/// The same, but a list is always a vector or matrix. Its items may be scalar fields.
Field to_tensor(const Value& value, Circuit& circuit);
Border to_border(const Value& value);
/// For each axis, `[start, stop]`, `[start, stop, step]` or a `range`.
std::vector<Range> to_ranges(const Value& value);
/// The widths of `np.pad`.
std::vector<Margins> to_margins(const Value& value);

/// Matches a call to a function's parameters. An entry is null where the call leaves it out, which
/// only those past the first `required` may be.
std::vector<const Value*> bind_arguments(const std::string& function,
                                         const std::vector<std::string>& parameters,
                                         std::size_t required, const Arguments& arguments);

}  // namespace pinion
