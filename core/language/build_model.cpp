#include "core/language/build_model.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/circuit/building.hpp"
#include "core/circuit/requirements.hpp"
#include "core/language/builtins.hpp"
#include "core/language/descriptions.hpp"
#include "core/language/evaluator.hpp"
#include "core/language/operations.hpp"
#include "core/language/solver_helpers.hpp"
#include "core/language/solver_library.hpp"
#include "core/language/storage_calls.hpp"
#include "core/support/stopwatch.hpp"
#include "core/support/text.hpp"

namespace pinion::language {
namespace {

std::string to_json(const Value& value) {
  if (value.number() != nullptr && std::isfinite(*value.number())) return value.literal();
  if (value.list() != nullptr) {
    std::vector<std::string> items;
    for (const Value& item : *value.list()) items.push_back(to_json(item));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  return as_json(value.text() != nullptr ? *value.text() : value.literal());
}

Value call_given(const ModelFunctions::value_type& given, const Arguments& arguments,
                 Circuit& circuit) {
  const auto& [name, function] = given;
  if (!arguments.keywords.empty()) reject("{} takes no keyword arguments", name);
  std::vector<Field> fields;
  for (const Value& argument : arguments.positional) fields.push_back(to_field(argument, circuit));
  const std::vector<Field> results = function(fields);
  if (results.size() == 1) return results[0];
  return {Value::List(results.begin(), results.end()), ContainerKind::tuple};
}

/// Gives a single row or column one axis, since MATLAB stores every vector with two.
Field as_line(const Field& field) {
  return field.shape().size() == 2 && std::ranges::count(field.shape(), 1) > 0
             ? np::reshape(field, {-1})
             : field;
}

/// Carries out the statements that declare a circuit, and leaves the rest to the evaluator.
class ModelBuilder {
 public:
  ModelBuilder(std::filesystem::path path, const Overrides& overrides, const Readers& readers,
               const ModelFunctions& functions, const StorageFormats& storage)
      : path_(std::move(path)),
        overrides_(overrides),
        readers_(readers),
        functions_(functions),
        storage_(storage) {}

  Model build() {
    const Stopwatch stopwatch;
    const Block& file = parse_file(path_);
    collect_imports(file);
    stored_names_ = find_stored_names(file, storage_, !functions_.contains("storage"));
    evaluator_.expect_storage(stored_names_);
    const auto top = std::make_shared<Scope>(builtins_);
    evaluator_.run(file, top);
    for (const auto& [name, text] : overrides_) {
      if (std::ranges::count(settable_, name) == 0) {
        reject("cannot set '{}': {} has no const or param of that name{}", name, path_.string(),
               suggestion(name, settable_));
      }
    }
    keep_labels(*top);
    override_storage(storage_, stored_fields_, model_.circuit);
    data().model_text = sources_.front().text;
    data().warnings = evaluator_.warnings();
    std::ranges::copy(descriptions_.warnings(), std::back_inserter(data().warnings));
    Requirements(data(), data().precision.value_or(Precision::f32)).check(declared_params(data()));
    data().model_seconds = stopwatch.seconds();
    return std::move(model_);
  }

 private:
  detail::CircuitData& data() const { return *detail::Access::data(model_.circuit); }

  std::map<std::string, Value> starting_names() {
    std::map<std::string, Value> names = builtins(context_, journal_);
    names["describe"] =
        Function{"describe", [this](const Arguments& arguments) {
                   journal_.declare({.text = "describe"});
                   descriptions_.describe(arguments, data().graph.current_debug_info().place);
                   return Value();
                 }};
    names["storage"] = Function{"storage", [this](const Arguments& arguments) {
                                  journal_.declare({.text = "storage"});
                                  Value stored = choose_storage(arguments, model_.circuit);
                                  stored_fields_.push_back(*stored.field());
                                  return stored;
                                }};
    for (const auto& given : functions_) {
      if (given.first == "np") reject("'np' is the module of NumPy, so it cannot name a function");
      if (!given.second)
        reject("the function '{}' that was given for the model is empty", given.first);
      names[given.first] = Function{given.first, [this, &given](const Arguments& arguments) {
                                      return call_given(given, arguments, model_.circuit);
                                    }};
    }
    return names;
  }

  std::string read_text(const std::filesystem::path& path) const {
    const std::string bytes = readers_.text(path);
    return with_context(path.string(), [&] { return plain_text(bytes); });
  }

  const Block& parse_file(const std::filesystem::path& path) {
    return files_.emplace_back(
        parse(sources_.emplace_back(Source{path.string(), read_text(path)})));
  }

  /// Records the names that a block imports. An override applies to a module's const only if the
  /// model imports that const.
  void collect_imports(const Block& block) {
    for (const Statement& statement : block) {
      for (const Block& inner : statement.blocks) collect_imports(inner);
      if (statement.kind != Statement::import) continue;
      const std::vector<Expression>& parts = statement.parts;
      for (std::size_t i = 1; i < parts.size(); i += 2) {
        imported_as_[{parts[0].token.text, parts[i].token.text}] = parts[i + 1].token.text;
      }
    }
  }

  void keep_labels(const Scope& top) {
    for (const auto& [name, binding] : top.own()) {
      const ArrayRef* array = binding.value.array();
      if (array == nullptr || array->is_stale() || data().declaration_named.contains(name))
        continue;
      const Field* field = &array->field();
      data().labels[name] = {{name, FieldRole::probe, field->type()}, detail::planes_of(*field)};
    }
  }

  void declare(const Statement& statement, const ScopePtr& scope) {
    if (statement.kind == Statement::module)
      return journal_.bind(*scope, statement.parts[0].token, builtins_->binding("np")->value);
    if (statement.kind != Statement::assertion) journal_.declare(statement.token);
    const bool suits_a_module = statement.kind == Statement::import ||
                                statement.kind == Statement::assertion ||
                                statement.token.is("const");
    if (!importing_.empty() && !suits_a_module) {
      reject("an imported file holds functions and consts; move this line to the model");
    }
    switch (statement.kind) {
      case Statement::import: return import(statement, *scope);
      case Statement::feedback: return feedback(statement, scope);
      case Statement::coordinate: return declare_coordinate(statement, scope);
      case Statement::assertion: return assertion(statement, scope);
      case Statement::precision: return precision(evaluator_.evaluate(statement.parts[0], scope));
      default: return declare_name(statement, scope);
    }
  }

  void declare_name(const Statement& statement, const ScopePtr& scope) {
    const std::string& role = statement.token.text;
    const Token& name = statement.parts[0].token;
    Circuit& circuit = model_.circuit;
    const std::size_t stored_before = data().stored_constants.size();
    Value value = evaluator_.evaluate(statement.parts.back(), scope);
    if (role != "probe" && calls_storage(statement.parts.back()) &&
        data().stored_constants.size() > stored_before)
      reject(
          "this would round only the initial value of '{0}'; write storage({0}, ...) on a line "
          "after this one",
          name.text);
    if (role == "probe") {
      prepare_for_storage(statement.parts[0], value, stored_names_);
      circuit.probe(name.text, to_field(value, circuit));
      value = descriptions_.add_name(name.text, value);
      if (statement.parts.size() > 1) journal_.bind(*scope, name, value);
      return;
    }
    if (role == "param" ||
        (role == "const" && value.field() != nullptr && value.field()->shape().empty()))
      value = at_build_time(value);
    const Value initial = value;
    if (role == "state") {
      const State state = circuit.state(name.text, to_field(value, circuit));
      value = Field(state);
      value.array()->memory()->state = state;
    } else if (role == "sensor") {
      value = circuit.sensor(name.text, to_field(value, circuit));
    } else if (!value.is_build_time()) {
      reject(
          "a {} takes a number or list known at build time, but got {}; name a field with {} = ...",
          role, value.describe(), name.text);
    } else if (role == "param") {
      const Field param = circuit.param(name.text, param_value(name.text, value));
      const bool is_real = value.number() != nullptr && value.kind() == Value::Kind::real;
      value = is_real ? detail::with_dtype(param, {Value::Kind::real}) : param;
    } else if (const auto known_as = public_name(name.text)) {
      value = overridden(*known_as, value);
      model_.consts[*known_as] = to_json(value);
    }
    bind_declared(statement, *scope, value, initial);
  }

  void declare_coordinate(const Statement& statement, const ScopePtr& scope) {
    const std::string& name = statement.parts[0].token.text;
    Circuit& circuit = model_.circuit;
    const Value given = evaluator_.evaluate(statement.parts[1], scope);
    const Value units =
        statement.parts.size() > 2 ? evaluator_.evaluate(statement.parts[2], scope) : std::string();
    if (units.text() == nullptr)
      reject(R"(units are a string, such as "m" or "s", but got {})", units.describe());
    const Field field = statement.token.is("axis")
                            ? circuit.axis(name, as_line(to_grid(given, circuit)), *units.text())
                            : circuit.clock(name, to_field(given, circuit), *units.text());
    // A state that is the clock keeps its binding, since it still needs its next value.
    const std::optional<Scope::Binding> bound = scope->binding(name);
    if (!(bound && bound->role == "state" && bound->value.is_same(given)))
      bind_declared(statement, *scope, field, given);
  }

  /// Binds the name of a declaration, which then can neither be rebound nor assigned into.
  void bind_declared(const Statement& statement, Scope& scope, const Value& value,
                     const Value& initial) {
    const std::string& role = statement.token.text;
    const Token& name = statement.parts[0].token;
    inherit_numpy(value, initial);
    if (value.array() != nullptr) {
      value.array()->memory()->refusal = fmt::format(
          "the {0} '{1}' cannot be assigned to; assign into a copy, as in new = {1}.copy(){2}",
          role, name.text,
          role == "state" ? fmt::format(", and then write {} <== new", name.text) : "");
    }
    scope.bind(name, journal_.stamp(value), role);
    if (role != "const") descriptions_.add_name(name.text, value);
  }

  std::optional<std::string> public_name(const std::string& constant) const {
    if (importing_.empty()) return constant;
    const auto found = imported_as_.find({importing_.back(), constant});
    return found == imported_as_.end() ? std::nullopt : std::optional(found->second);
  }

  Array param_value(const std::string& name, const Value& declared) {
    const Shape shape = to_array(declared).shape();
    Array value = to_array(overridden(name, declared));
    if (value.shape() != shape) {
      reject("the param '{}' has the shape {}, but the value given for it has {}", name,
             to_string(shape), to_string(value.shape()));
    }
    return to_array(declared).is_complex() ? value.to_complex() : value;
  }

  Value overridden(const std::string& name, const Value& declared) {
    settable_.push_back(name);
    const auto given = overrides_.find(name);
    if (given == overrides_.end()) return declared;
    const std::string& text = given->second;
    // A shell strips the quotes from a string.
    if (declared.text() != nullptr && !text.starts_with('"') && !text.starts_with('\''))
      return text;
    const std::size_t first = std::min(text.find_first_not_of(' '), text.size());
    const Source& source =
        sources_.emplace_back(Source{"the value for " + name, text.substr(first)});
    Value value = evaluator_.evaluate(parse_expression(source), builtins_);
    const bool is_no_longer_number =
        declared.number() != nullptr && value.number() == nullptr && value.complex() == nullptr;
    if (!value.is_build_time() || is_no_longer_number) {
      reject("'{}' is {}, so it cannot be set to {}", name, declared.describe(), value.describe());
    }
    // A const that is declared as a real stays one, however it is set.
    return declared.number() != nullptr && declared.kind() == Value::Kind::real &&
                   value.number() != nullptr
               ? Value::real(*value.number())
               : value;
  }

  void feedback(const Statement& statement, const ScopePtr& scope) {
    const auto connect = [&](const Value& target, const Value& next) {
      if (target.state() == nullptr) {
        throw ModelError(
            statement.parts[0].token.where,
            fmt::format("only a whole state has a next value, but this is {}; declare it with "
                        "state NAME = INITIAL, and change a part of it in a .copy()",
                        target.describe()));
      }
      target.state()->set_next(to_field_beside(next, target.state()->type(), model_.circuit));
    };
    const Value target = evaluator_.evaluate(statement.parts[0], scope);
    const Value next = evaluator_.evaluate(statement.parts[1], scope);
    if (target.list() == nullptr) return connect(target, next);
    const Value::List& states = *target.list();
    if (next.list() == nullptr || next.list()->size() != states.size()) {
      reject("{0} states need a list of {0} values, but got {1}", states.size(), next.describe());
    }
    for (std::size_t i = 0; i < states.size(); ++i) connect(states[i], (*next.list())[i]);
  }

  void assertion(const Statement& statement, const ScopePtr& scope) {
    const Value condition = evaluator_.evaluate(statement.parts[0], scope);
    if (condition.field() == nullptr && is_true(condition)) return;
    if (condition.field() != nullptr) journal_.declare(statement.token);
    std::string message = "assertion failed";
    if (statement.parts.size() > 1)
      message += ": " + to_text(evaluator_.evaluate(statement.parts[1], scope));
    if (condition.field() == nullptr) throw InputError(message);
    model_.circuit.require(*condition.field(), annotate(statement.token.where, message));
  }

  void precision(const Value& value) {
    const std::string& name = to_text(value);
    if (name != "f32" && name != "f64")
      reject(R"(the precision is "f32" or "f64", but got "{}")", name);
    model_.circuit.set_precision(name == "f32" ? Precision::f32 : Precision::f64);
  }

  void import(const Statement& statement, Scope& scope) {
    const std::string& module = statement.parts[0].token.text;
    const auto& offered = load_module(module, *statement.token.where.source).own();
    for (std::size_t i = 1; i < statement.parts.size(); i += 2) {
      const Token& name = statement.parts[i].token;
      const auto found = offered.find(name.text);
      if (found == offered.end()) {
        std::vector<std::string> names;
        for (const auto& entry : offered) names.push_back(entry.first);
        throw ModelError(name.where, fmt::format("{}.pin defines no '{}'{}", module, name.text,
                                                 suggestion(name.text, names)));
      }
      scope.bind(statement.parts[i + 1].token, found->second.value, found->second.role);
    }
  }

  const Scope& numpy_scope() {
    std::map<std::string, Value> names;
    const Container& numpy = *builtins_->own().at("np").value.container();
    for (const Value& key : numpy.keys) names.emplace(*key.text(), *numpy.find(key));
    return *(modules_["numpy"] = std::make_shared<Scope>(names));
  }

  /// The model's own files come before the solver library, whose modules import only each other.
  const Scope& load_module(const std::string& module, const Source& importer) {
    const std::filesystem::path path = path_.parent_path() / (module + ".pin");
    std::error_code unreadable;
    if (module == "numpy" && !exists(path, unreadable)) return numpy_scope();
    if (module == "math" && !exists(path, unreadable))
      reject("Pinion has no module math; pi, sqrt, exp and the like need no import");
    const bool is_built_in =
        importer.is_built_in || (module == "pinion" && !exists(path, unreadable));
    const std::string key = is_built_in ? "pinion/" + module : module;
    if (std::ranges::count(importing_, key) > 0) {
      reject("the imports form a circle: {} -> {}", fmt::join(importing_, " -> "), module);
    }
    if (!modules_.contains(key)) {
      const auto scope = std::make_shared<Scope>(builtins_);
      if (is_built_in && module != "pinion") {
        for (const auto& [name, helper] : solver_helpers(model_.circuit))
          scope->bind({.text = name}, helper);
      }
      importing_.push_back(key);
      evaluator_.run(is_built_in ? files_.emplace_back(parse(sources_.emplace_back(Source{
                                       key + ".pin", std::string(solver_module(module)), true})))
                                 : parse_file(path),
                     scope);
      importing_.pop_back();
      modules_[key] = scope;
    }
    return *modules_[key];
  }

  std::filesystem::path path_;
  const Overrides& overrides_;
  const Readers& readers_;
  const ModelFunctions& functions_;
  const StorageFormats& storage_;
  Model model_;
  std::set<std::string> stored_names_;
  /// The fields that the model has passed to `storage`.
  Fields stored_fields_;
  std::deque<Source> sources_;
  std::deque<Block> files_;
  CallContext context_{
      model_.circuit,
      [this](const std::string& file) { return readers_.array(path_.parent_path() / file); },
      [this](const std::string& file) { return read_text(path_.parent_path() / file); }};
  Journal journal_;
  Descriptions descriptions_{model_.circuit};
  ScopePtr builtins_ = std::make_shared<Scope>(starting_names());
  Evaluator evaluator_{model_.circuit, journal_, std::bind_front(&ModelBuilder::declare, this)};
  std::map<std::string, ScopePtr> modules_;
  std::vector<std::string> importing_;
  /// The name under which the model imports something, by the module and the name there.
  std::map<std::pair<std::string, std::string>, std::string> imported_as_;
  std::vector<std::string> settable_;
};

}  // namespace

Model build_model(const std::filesystem::path& path, const Overrides& overrides,
                  const Readers& readers, const ModelFunctions& functions,
                  const StorageFormats& storage) {
  return ModelBuilder(path, overrides, readers, functions, storage).build();
}

}  // namespace pinion::language
