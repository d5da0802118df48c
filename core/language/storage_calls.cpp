#include "core/language/storage_calls.hpp"

#include "core/circuit/storage.hpp"
#include "core/support/messages.hpp"

namespace pinion::language {
namespace {

class StoredNames {
 public:
  explicit StoredNames(const Block& file) { search(file); }
  std::set<std::string> found() const { return has_own_ ? std::set<std::string>{} : names_; }

 private:
  void search(const Block& block) {
    for (const Statement& statement : block) {
      for (const Expression& part : statement.parts) search(part);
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
  bool has_own_ = false;
};

/// An array that something else holds may have been used already, and so keeps its nodes.
void make_distinct(const Value& value) {
  if (value.array() == nullptr || !value.is_unshared()) return;
  Field& field = value.array()->memory()->contents.field;
  field = distinct_constant(field);
}

}  // namespace

bool calls_storage(const Expression& expression) {
  return expression.kind == Expression::call && expression.parts[0].is_name() &&
         expression.parts[0].token.text == "storage";
}

std::set<std::string> find_stored_names(const Block& file) { return StoredNames(file).found(); }

void prepare_for_storage(const Expression& target, const Value& value,
                         const std::set<std::string>& names) {
  if (target.is_name() && names.contains(target.token.text)) make_distinct(value);
  if (!target.is_sequence() || value.list() == nullptr || !value.is_unshared()) return;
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
    make_distinct(*given[0]);
    // Only the array of a declaration refuses assignments.
    if (given[0]->array()->memory()->refusal.empty()) expect_no_declared_values(*given[0]->field());
    circuit.set_storage(*given[0]->field(), format);
  });
  return *given[0];
}

}  // namespace pinion::language
