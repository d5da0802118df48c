// One registration makes a C++ operator callable from models, and lists it in the reference.
#pragma once

#include <pinion/reference.hpp>
#include <utility>

#include "core/circuit/large_array.hpp"
#include "core/circuit/value.hpp"
#include "core/support/messages.hpp"

namespace pinion {

struct LoadedArray {
  Array values;
  /// Whether the array's last axis is RGB.
  bool is_color = false;
  /// If given, it takes the place of `values`.
  std::optional<detail::LargeArray> large{};
};

/// The circuit and the files that an operator can use when a model calls it.
struct CallContext {
  Circuit& circuit;
  // Both readers take a path relative to the model.
  std::function<LoadedArray(const std::string& path)> read{};
  std::function<std::string(const std::string& path)> read_text{};
};

struct Parameter {
  Parameter(const char* name) : name(name) {}  // NOLINT(google-explicit-constructor)
  Parameter(const char* name, Value fallback) : name(name), fallback(std::move(fallback)) {}

  /// Returns a parameter for which a list means a vector or matrix, and not a grid.
  static Parameter tensor(const char* name);
  /// Returns a border that may also be "valid" or "full".
  static Parameter filter_border(const std::string& fallback);

  /// Returns a parameter that gets a list of all remaining positional arguments.
  static Parameter rest(const char* name);

  std::string name;
  std::optional<Value> fallback;
  bool takes_tensor = false;
  bool is_filter_border = false;
  bool takes_rest = false;
  /// Whether a list is always a grid, as it is in NumPy.
  bool takes_grid = false;
};

class Registry {
 public:
  /// Hands out a call's arguments as C++ types.
  class Call {
   public:
    Call(const std::string& function, const std::vector<Parameter>& parameters,
         std::vector<const Value*> values, const CallContext& context)
        : function_(function),
          parameters_(parameters),
          values_(std::move(values)),
          context_(context) {}

    template <class T>
    T get(std::size_t position) const;
    /// Returns an argument as a number if it is one, and else as a grid.
    Operand number_or_grid(std::size_t position) const;
    const CallContext& context() const { return context_; }

    /// Returns `convert(argument)`, and names the argument in its errors.
    template <class Convert>
    auto converted(std::size_t position, Convert convert) const {
      try {
        return convert(*values_[position]);
      } catch (const InputError& error) {
        reject("{}: argument '{}': {}", function_, parameters_[position].name, error.what());
      }
    }

   private:
    const std::string& function_;
    const std::vector<Parameter>& parameters_;
    std::vector<const Value*> values_;
    const CallContext& context_;
  };

  struct Entry {
    OperatorInfo info;
    std::vector<Parameter> parameters;
    /// Whether a call with only numbers gives a number, while the model is built.
    bool is_pointwise = false;
    std::function<Value(const Call&)> build;

    Value operator()(const Arguments& arguments, const CallContext& context) const;
  };

  /// Returns the registry of all built-in operators.
  static const Registry& standard();

  const Entry* find(std::string_view name) const;
  const std::vector<Entry>& entries() const { return entries_; }

  /// Starts a section of the reference.
  void begin_family(std::string title, bool is_pointwise = false);

  void add(std::string name, std::vector<Parameter> parameters, std::string definition,
           std::function<Value(const Call&)> build);

  template <class Result, class... Types>
  void add(std::string name, Result (*function)(Types...), std::vector<Parameter> parameters,
           std::string definition) {
    add(std::move(name), std::move(parameters), std::move(definition),
        [=](const Call& call) { return to_value(std::apply(function, unpack<Types...>(call))); });
  }

  template <class... Types>
  void add(std::string name, Field (Circuit::*source)(Types...), std::vector<Parameter> parameters,
           std::string definition) {
    add(std::move(name), std::move(parameters), std::move(definition), [=](const Call& call) {
      return std::apply(std::bind_front(source, &call.context().circuit), unpack<Types...>(call));
    });
  }

  /// Adds a function that needs the circuit, which is no argument in a model.
  template <class Result, class... Types>
  void add_maker(std::string name, Result (*function)(Circuit&, Types...),
                 std::vector<Parameter> parameters, std::string definition) {
    add(std::move(name), std::move(parameters), std::move(definition), [=](const Call& call) {
      return to_value(std::apply(std::bind_front(function, std::ref(call.context().circuit)),
                                 unpack<Types...>(call)));
    });
  }

  /// Converts a call's arguments to a tuple. The braces fix the order of evaluation, which matters
  /// because a `Sampling` takes two arguments.
  template <class... Types>
  static auto unpack(const Call& call) {
    std::size_t next = 0;
    return std::tuple<std::decay_t<Types>...>{call.get<std::decay_t<Types>>(
        std::exchange(next, next + (std::is_same_v<std::decay_t<Types>, Sampling> ? 2 : 1)))...};
  }

 private:
  static Value to_value(const Field& field) { return field; }
  static Value to_value(const std::vector<Field>& fields) {
    return {{fields.begin(), fields.end()}, ContainerKind::tuple};
  }
  static Value to_value(const std::pair<Field, Field>& two) {
    return Value::List{two.first, two.second};
  }

  std::vector<Entry> entries_;
  std::string family_;
  bool family_is_pointwise_ = false;
};

// The types that an operator's arguments may have.
template <>
Value Registry::Call::get(std::size_t position) const;
template <>
Field Registry::Call::get(std::size_t position) const;
template <>
Operand Registry::Call::get(std::size_t position) const;
template <>
std::vector<Operand> Registry::Call::get(std::size_t position) const;
template <>
Border Registry::Call::get(std::size_t position) const;
template <>
Array Registry::Call::get(std::size_t position) const;
template <>
Shape Registry::Call::get(std::size_t position) const;
template <>
int Registry::Call::get(std::size_t position) const;
template <>
std::int64_t Registry::Call::get(std::size_t position) const;
template <>
std::optional<std::int64_t> Registry::Call::get(std::size_t position) const;
template <>
std::string Registry::Call::get(std::size_t position) const;
template <>
Value::List Registry::Call::get(std::size_t position) const;
template <>
std::optional<Border> Registry::Call::get(std::size_t position) const;
template <>
Sampling Registry::Call::get(std::size_t position) const;
template <>
std::vector<Range> Registry::Call::get(std::size_t position) const;
template <>
std::vector<Margins> Registry::Call::get(std::size_t position) const;

// Each file of operators defines one of these, which `Registry::standard` calls.
void register_sources(Registry& registry);
void register_pointwise(Registry& registry);
void register_complex(Registry& registry);
void register_color(Registry& registry);
void register_indexing(Registry& registry);
void register_shapes(Registry& registry);
void register_tensors(Registry& registry);
void register_elimination(Registry& registry);
void register_reductions(Registry& registry);
void register_resampling(Registry& registry);
void register_polylines(Registry& registry);
void register_differential(Registry& registry);
void register_convolution(Registry& registry);
void register_frames(Registry& registry);
void register_fourier(Registry& registry);
void register_filters(Registry& registry);
void register_gradient_rules(Registry& registry);
void register_user_kernels(Registry& registry);

}  // namespace pinion
