// The values of the model language, and their conversion to the types that operators take.
#pragma once

#include <complex>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <pinion/numpy.hpp>
#include <string>
#include <variant>
#include <vector>

#include "core/circuit/array_ref.hpp"

namespace pinion {

class Value;
struct Arguments;
struct Container;

struct Function {
  std::string name;
  std::function<Value(const Arguments&)> call;
  /// Whether one call can visit every item of a list, and so counts as that much evaluation work.
  bool takes_lists_whole = true;
};

/// Refuses a list whose `Value::weight` is over the limit. Lists share their items, so a few lines
/// could otherwise describe one that is far too long to visit.
void check_list_weight(std::int64_t weight);

constexpr int max_list_nesting = 100;

enum class ContainerKind : std::uint8_t { list, tuple, range, dict, module };

/// A value of the model language. It is cheap to copy, and copies share their array or container.
/// All build-time reals are doubles; True and False are 1 and 0.
class Value {
 public:
  using List = std::vector<Value>;
  using Complex = std::complex<double>;
  using Kind = detail::Dtype::Kind;

  /// Makes the value None.
  Value() = default;
  Value(double number, Kind kind) : held_(number), kind_(kind) {}
  // NOLINTBEGIN(google-explicit-constructor)
  /// A whole number becomes an integer.
  Value(double number);
  Value(Complex number) : held_(number) {}
  Value(std::string text) : held_(std::move(text)) {}
  Value(ArrayRef array) : held_(std::make_shared<ArrayRef>(std::move(array))) {}
  Value(Field field) : Value(ArrayRef(std::move(field))) {}
  Value(List items, ContainerKind kind = ContainerKind::list);
  Value(Function function) : held_(std::make_shared<const Function>(std::move(function))) {}
  Value(Border border) : held_(std::make_shared<const Border>(std::move(border))) {}
  Value(Range slice) : held_(std::make_shared<const np::Index>(slice)) {}
  Value(np::Ellipsis dots) : held_(std::make_shared<const np::Index>(dots)) {}
  // NOLINTEND(google-explicit-constructor)
  static Value truth(bool holds) { return {holds ? 1.0 : 0.0, Kind::boolean}; }
  static Value real(double number) { return {number, Kind::real}; }

  bool is_none() const { return held_.index() == 0; }
  // Each of these is null if the value is of another kind. A state is a field too.
  const double* number() const { return std::get_if<double>(&held_); }
  const Complex* complex() const { return std::get_if<Complex>(&held_); }
  const std::string* text() const { return std::get_if<std::string>(&held_); }
  ArrayRef* array() const { return shared<ArrayRef>(); }
  const State* state() const;
  /// Whether this is an array or a container that no name, container or view holds too.
  bool is_unshared() const;
  const Field* field() const { return array() != nullptr ? &array()->field() : nullptr; }
  Container* container() const { return shared<Container>(); }
  /// Returns the items of a list, a tuple or a range.
  const List* list() const;
  const Function* function() const { return shared<const Function>(); }
  const Border* border() const { return shared<const Border>(); }
  /// Returns a slice or `...`.
  const np::Index* slice() const { return shared<const np::Index>(); }

  /// Returns what kind of number a number is.
  Kind kind() const { return kind_; }
  bool is(ContainerKind kind) const;
  /// Whether both are the same number or string, or share their array, container or function.
  bool is_same(const Value& other) const;
  /// Counts the value's items and characters, through all levels of lists.
  std::int64_t weight() const;
  /// Whether it is a number, a string or a list of such.
  bool is_build_time() const;
  /// Describes the value for a message: "the number 3", "a scalar field [4]".
  std::string describe() const;
  /// Returns the value as it would be written in a model.
  std::string literal() const;

 private:
  template <class T>
  T* shared() const {
    const auto* pointer = std::get_if<std::shared_ptr<T>>(&held_);
    return pointer != nullptr ? pointer->get() : nullptr;
  }

  std::variant<std::monostate, double, Complex, std::string, std::shared_ptr<ArrayRef>,
               std::shared_ptr<Container>, std::shared_ptr<const Function>,
               std::shared_ptr<const Border>, std::shared_ptr<const np::Index>>
      held_;
  Kind kind_ = Kind::real;
};

/// A list, a tuple, a range, a dict or a module.
struct Container {
  ContainerKind kind = ContainerKind::list;
  Value::List items{};
  /// For a dict or a module, the key of each item, and each item's place by the key's literal.
  Value::List keys{};
  std::map<std::string, std::size_t> places{};
  /// For a module, its name.
  std::string name{};
  std::int64_t weight = 0;
  /// The levels of containers within this one, itself included, and the levels around it.
  int nesting = 1;
  int depth = 0;
  /// When the evaluator first saw the container, or 0 if it has not yet.
  std::int64_t epoch = 0;

  /// Returns the item with this key, or null.
  const Value* find(const Value& key) const;
  // These three refuse an item that would pass a limit, or make the container hold itself.
  void append(Value item);
  void replace(std::size_t place, Value item);
  void insert(const Value& key, Value item);
};

/// The arguments of one call in a model.
struct Arguments {
  std::vector<Value> positional{};
  std::vector<std::string> keywords{};
  std::vector<Value> keyword_values{};
};

/// Returns a field that depends only on constants as a number or as lists of numbers, if it is
/// small. Any other value is returned as it is.
Value at_build_time(const Value& value, std::int64_t max_work = 1 << 22);

// These take what `at_build_time` does.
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
/// Converts as `np.asarray` does. The items of a list may be fields, which are then stacked.
Field to_grid(const Value& value, Circuit& circuit);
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
