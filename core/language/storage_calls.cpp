#include "core/language/storage_calls.hpp"

#include <ranges>

#include "core/circuit/building.hpp"
#include "core/circuit/storage.hpp"
#include "core/support/messages.hpp"

namespace pinion::language {
namespace {

class StoredNames {
 public:
  explicit StoredNames(const Block& file) { search(file); }

  std::set<std::string> passed_to_storage() const {
    return has_own_ ? std::set<std::string>{} : names_;
  }

  /// Adds each name from which one of these takes its array, as `b` takes that of `a` in `b = a`.
  std::set<std::string> with_sources(std::set<std::string> names) const {
    for (const auto& [target, source] : aliases_ | std::views::reverse) {
      if (names.contains(target)) names.insert(source);
    }
    return names;
  }

 private:
  void search(const Block& block) {
    for (const Statement& statement : block) {
      const std::vector<Expression>& parts = statement.parts;
      const bool binds = statement.kind == Statement::assignment || statement.token.is("probe");
      if (binds && parts.size() == 2 && parts[0].is_name() && parts[1].is_name())
        aliases_.emplace_back(parts[0].token.text, parts[1].token.text);
      for (const Expression& part : parts) search(part);
      for (const Block& inner : statement.blocks) search(inner);
    }
  }

  void search(const Expression& expression) {
    const bool is_call = calls_storage(expression);
    if (is_call && expression.parts.size() > 1 && expression.parts[1].is_name())
      names_.insert(expression.parts[1].token.text);
    const bool is_named = expression.is_name() || expression.kind == Expression::lambda;
    if (is_named && expression.token.text == "storage") has_own_ = true;
    for (const Expression& part : std::span(expression.parts).subspan(is_call ? 1 : 0))
      search(part);
    if (expression.definition) search(expression.definition->body);
  }

  std::set<std::string> names_;
  std::vector<std::pair<std::string, std::string>> aliases_;
  bool has_own_ = false;
};

/// An array that refuses assignments is declared or has a format, and so keeps its nodes.
bool is_assignable(const ArrayRef& array) {
  return !array.is_view() && array.memory()->refusal.empty();
}

/// Returns whether the array is a constant field, and so has new nodes.
bool make_distinct(ArrayMemory& memory) {
  const Field old = memory.contents.field;
  memory.contents.field = distinct_constant(old);
  memory.is_distinct = detail::planes_of(memory.contents.field) != detail::planes_of(old);
  return memory.is_distinct;
}

/// Ties a format to this array alone, and to the values that it has now.
void reserve_for_format(const Value& value) {
  ArrayMemory& memory = *value.array()->memory();
  const Field formula = memory.contents.field;
  if (!memory.is_distinct && make_distinct(memory) && !value.is_unshared() && is_read(formula))
    reject(
        "this field, or another with the same formula, has been used already; call storage before "
        "that, or pass the field by the name under which it was made");
  memory.refusal =
      "this array has a storage format, so it cannot be assigned to; call storage after the last "
      "assignment, or assign into a .copy()";
}

}  // namespace

bool calls_storage(const Expression& expression) {
  return expression.kind == Expression::call && expression.parts[0].is_name() &&
         expression.parts[0].token.text == "storage";
}

std::set<std::string> find_stored_names(const Block& file, const StorageFormats& given,
                                        bool has_builtin) {
  const StoredNames found(file);
  std::set<std::string> names = has_builtin ? found.passed_to_storage() : std::set<std::string>{};
  for (const auto& entry : given) names.insert(entry.first);
  return found.with_sources(std::move(names));
}

void prepare_for_storage(const Expression& target, const Value& value,
                         const std::set<std::string>& names) {
  // An array that something else holds may have been used already, and so keeps its nodes.
  if (!value.is_unshared()) return;
  if (target.is_name() && names.contains(target.token.text) && value.array() != nullptr &&
      is_assignable(*value.array()))
    make_distinct(*value.array()->memory());
  if (!target.is_sequence() || value.list() == nullptr) return;
  for (std::size_t k = 0; k < std::min(target.parts.size(), value.list()->size()); ++k)
    prepare_for_storage(target.parts[k], (*value.list())[k], names);
}

Value choose_storage(const Arguments& arguments, Circuit& circuit) {
  const std::vector<const Value*> given =
      bind_arguments("storage", {"field", "format", "scale", "offset", "rounding"}, 2, arguments);
  with_context("storage", [&] {
    if (given[0]->field() == nullptr)
      reject("it takes a state, a sensor or a constant field, but got {}", given[0]->describe());
    StorageFormat format{parse_storage_kind(to_text(*given[1]))};
    if (given[2] != nullptr) format.scale = to_array(*given[2]);
    if (given[3] != nullptr) format.offset = to_array(*given[3]);
    if (given[4] != nullptr) format.rounding = parse_rounding(to_text(*given[4]));
    if (given[0]->array()->memory()->refusal.empty()) expect_no_declared_values(*given[0]->field());
    if (is_assignable(*given[0]->array())) reserve_for_format(*given[0]);
    circuit.set_storage(*given[0]->field(), format);
  });
  return *given[0];
}

void override_storage(const StorageFormats& given, const Fields& chosen, Circuit& circuit) {
  const detail::CircuitData& data = *detail::Access::data(circuit);
  for (const auto& entry : given) {
    const std::string& name = entry.first;
    const auto has_name = [&](const Field& field) {
      return data.graph.debug_info(detail::planes_of(field)[0]).name == name;
    };
    with_context(fmt::format("the storage of '{}'", name), [&] {
      if (data.declaration_named.contains(name) || std::ranges::none_of(chosen, has_name))
        return circuit.set_storage(name, entry.second);
      for (const Field& field : chosen) {
        if (has_name(field)) circuit.set_storage(field, entry.second);
      }
    });
  }
}

}  // namespace pinion::language
