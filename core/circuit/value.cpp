#include "core/circuit/value.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/support/messages.hpp"

namespace pinion {
namespace {

bool holds_container(const Value& value, const Container& wanted) {
  const Container* own = value.container();
  if (own == nullptr) return false;
  return own == &wanted || std::ranges::any_of(own->items, [&](const Value& item) {
           return holds_container(item, wanted);
         });
}

/// Counts an item that goes into a container against the limits.
void admit(Container& container, const Value& item) {
  check_list_weight(container.weight += 1 + item.weight());
  Container* inner = item.container();
  if (inner == nullptr) return;
  container.nesting = std::max(container.nesting, inner->nesting + 1);
  inner->depth = std::max(inner->depth, container.depth + 1);
  if (container.depth + container.nesting > max_list_nesting)
    reject("lists nest at most {} deep", max_list_nesting);
}

void admit_later(Container& container, const Value& item) {
  if (holds_container(item, container)) reject("a list or a dict cannot hold itself");
  admit(container, item);
}

std::string key_text(const Value& key) {
  const Value known =
      key.field() != nullptr && key.field()->shape().empty() ? at_build_time(key) : key;
  if (!known.is_none() && !known.is_build_time())
    reject("a key is a number, a string or a tuple of such, but got {}", key.describe());
  return known.literal();
}

}  // namespace

void check_list_weight(std::int64_t weight) {
  constexpr std::int64_t heaviest = 20'000'000;
  if (weight > heaviest)
    reject("a list holds at most {} items with those of its inner lists; use a field instead",
           heaviest);
}

const Value* Container::find(const Value& key) const {
  const auto found = places.find(key_text(key));
  return found == places.end() ? nullptr : &items[found->second];
}

void Container::append(Value item) {
  admit_later(*this, item);
  items.push_back(std::move(item));
}

void Container::replace(std::size_t place, Value item) {
  weight -= 1 + items[place].weight();
  admit_later(*this, item);
  items[place] = std::move(item);
}

void Container::insert(const Value& key, Value item) {
  std::string text = key_text(key);
  if (const auto known = places.find(text); known != places.end())
    return replace(known->second, std::move(item));
  append(std::move(item));
  weight += std::ssize(text);
  places.emplace(std::move(text), keys.size());
  keys.push_back(at_build_time(key));
}

Value::Value(double number)
    : Value(number,
            number == std::floor(number) && std::isfinite(number) ? Kind::integer : Kind::real) {}

Value::Value(List items, ContainerKind kind) {
  auto container = std::make_shared<Container>(Container{.kind = kind});
  for (const Value& item : items) admit(*container, item);
  container->items = std::move(items);
  held_ = std::move(container);
}

const State* Value::state() const {
  if (array() == nullptr || array()->is_view()) return nullptr;
  const std::optional<State>& state = array()->memory()->state;
  return state ? &*state : nullptr;
}

const Value::List* Value::list() const {
  return container() != nullptr && container()->kind < ContainerKind::dict ? &container()->items
                                                                           : nullptr;
}

bool Value::is(ContainerKind kind) const {
  return container() != nullptr && container()->kind == kind;
}

bool Value::is_same(const Value& other) const {
  if (number() != nullptr && other.number() != nullptr)
    return kind_ == other.kind_ &&
           std::bit_cast<std::uint64_t>(*number()) == std::bit_cast<std::uint64_t>(*other.number());
  return held_ == other.held_;
}

std::int64_t Value::weight() const {
  if (container() != nullptr) return is(ContainerKind::module) ? 0 : container()->weight;
  return text() != nullptr ? std::ssize(*text()) : 0;
}

bool Value::is_build_time() const {
  if (list() != nullptr) return std::ranges::all_of(*list(), &Value::is_build_time);
  return number() != nullptr || complex() != nullptr || text() != nullptr;
}

bool Value::is_unshared() const {
  if (const auto* held = std::get_if<std::shared_ptr<ArrayRef>>(&held_))
    return held->use_count() == 1 && (*held)->memory().use_count() == 1 && !(*held)->is_view();
  const auto* held = std::get_if<std::shared_ptr<Container>>(&held_);
  return held != nullptr && held->use_count() == 1;
}

std::string Value::describe() const {
  if (number() != nullptr) return "the number " + literal();
  if (complex() != nullptr) return "the complex number " + literal();
  if (text() != nullptr) return "the string " + literal();
  if (array() != nullptr) return "a " + to_string(array()->type());
  if (list() != nullptr) return "a list of " + counted(std::ssize(*list()), "item");
  if (is(ContainerKind::dict))
    return "a dict of " + counted(std::ssize(container()->items), "item");
  if (container() != nullptr) return fmt::format("the module '{}'", container()->name);
  if (function() != nullptr) return fmt::format("the function '{}'", function()->name);
  if (border() != nullptr) return "a border";
  return slice() != nullptr ? "a slice" : "None";
}

std::string Value::literal() const {
  if (number() != nullptr) return fmt::to_string(*number());
  if (complex() != nullptr) return fmt::format("{}{:+}j", complex()->real(), complex()->imag());
  if (text() != nullptr) return fmt::format("\"{}\"", *text());
  if (list() == nullptr) return describe();
  std::vector<std::string> items;
  for (const Value& item : *list()) items.push_back(item.literal());
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace pinion
