#include "core/language/journal.hpp"

#include <cstdio>

#include "core/circuit/building.hpp"

namespace pinion::language {

void Changes::toggle() {
  for (auto& [name, binding] : names) binding = scope->exchange(name, std::move(binding));
  for (auto& [memory, contents] : arrays) std::swap(memory->contents, contents);
  for (auto& [value, container] : containers) std::swap(*value.container(), container);
}

Journal::Recording::Recording(Journal& journal, Scope& scope, Changes::Purpose purpose)
    : journal_(journal),
      changes_{&scope, purpose, ++journal.epoch_},
      printed_(journal.printed_.size()) {
  journal.open_.push_back(this);
}

Journal::Recording::~Recording() {
  if (is_open_ && changes_.purpose != Changes::trial) undo();
  if (is_open_) journal_.open_.pop_back();
  if (journal_.open_.empty()) journal_.flush();
}

Changes Journal::Recording::undo(bool keeps_text) {
  is_open_ = false;
  journal_.open_.pop_back();
  if (!keeps_text) journal_.printed_.resize(printed_);
  changes_.toggle();
  return std::move(changes_);
}

const Value& Journal::stamp(const Value& value) const {
  if (const ArrayRef* array = value.array(); array != nullptr && array->memory()->epoch == 0)
    array->memory()->epoch = epoch_;
  if (Container* container = value.container(); container != nullptr && container->epoch == 0) {
    container->epoch = epoch_;
    for (const Value& item : container->items) stamp(item);
  }
  return value;
}

void Journal::note_name(Scope& scope, const std::string& name) {
  for (Recording* open : open_) {
    if (open->changes_.scope == &scope && open->names_.insert(name).second)
      open->changes_.names.emplace_back(name, scope.binding(name));
  }
}

void Journal::bind(Scope& scope, const Token& name, const Value& value) {
  note_name(scope, name.text);
  scope.bind(name, stamp(value));
}

std::optional<Scope::Binding> Journal::exchange(Scope& scope, const std::string& name,
                                                std::optional<Scope::Binding> binding) {
  note_name(scope, name);
  if (binding) stamp(binding->value);
  return scope.exchange(name, std::move(binding));
}

ArrayMemory::Contents& Journal::change(const std::shared_ptr<ArrayMemory>& memory) {
  for (Recording* open : open_) {
    if (memory->epoch < open->changes_.epoch && open->objects_.insert(memory.get()).second)
      open->changes_.arrays.emplace_back(memory, memory->contents);
  }
  return memory->contents;
}

Container& Journal::change(const Value& container) {
  Container& own = *container.container();
  for (Recording* open : open_) {
    if (own.epoch < open->changes_.epoch && open->objects_.insert(&own).second)
      open->changes_.containers.emplace_back(container, own);
  }
  return own;
}

void Journal::store(const ArrayRef& array, const Field& field) {
  const Field whole = array.stored_with(field);
  ArrayMemory::Contents& contents = change(array.memory());
  contents.field = whole;
  contents.follows_numpy = true;
  for (const auto& [weak, is_same] : contents.aliases) {
    const std::shared_ptr<ArrayMemory> other = weak.lock();
    if (!other) continue;
    Field& own = change(other).field;
    own = where(is_same, whole, own);
  }
  ++stores_;
}

void Journal::declare(const Token& word) {
  for (Recording* open : open_) {
    if (open->changes_.purpose != Changes::trial) {
      reject(
          "'{}' cannot stand in a loop or a branch that is decided at run time; name the value "
          "there, and write this line after it",
          word.text);
    }
    open->changes_.has_declared = true;
  }
}

void Journal::print(const std::string& text) {
  if (std::ranges::any_of(
          open_, [](const Recording* open) { return open->changes_.purpose == Changes::optional; }))
    reject("print runs at build time, once for each iteration");
  ++prints_;
  printed_ += text;
  if (open_.empty()) flush();
}

void Journal::flush() {
  std::fwrite(printed_.data(), 1, printed_.size(), stderr);
  printed_.clear();
}

}  // namespace pinion::language
