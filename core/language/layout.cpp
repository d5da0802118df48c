#include "core/language/layout.hpp"

#include <algorithm>
#include <cmath>

#include "core/circuit/building.hpp"

namespace pinion::language {
namespace {

bool is_number(const Value& value) {
  return value.number() != nullptr || value.complex() != nullptr;
}
bool is_zero(const Value& value) { return value.number() != nullptr && *value.number() == 0; }
bool is_numeric(const Value& value) { return is_number(value) || value.array() != nullptr; }

/// A colour field counts as the vector field that arithmetic makes of it.
FieldType type_of(const Value& value) {
  if (is_number(value))
    return {.element = value.complex() != nullptr ? Element::complex : Element::real};
  FieldType type = value.array()->type();
  if (type.element == Element::color) type.element = Element::real;
  return type;
}

detail::Dtype dtype_in(const Value& value) {
  return is_number(value) ? detail::Dtype{value.kind()}
                          : detail::dtype_of(value.array()->memory()->contents.field);
}

bool have_same_keys(const Container& a, const Container& b) {
  return a.items.size() == b.items.size() && a.places == b.places &&
         (a.kind < ContainerKind::dict) == (b.kind < ContainerKind::dict);
}

}  // namespace

Layout Layout::with_unset(const Value& value, bool has_numbers) {
  Layout layout(value);
  if (value.array() != nullptr || (has_numbers && is_number(value))) layout.open();
  if (value.container() == nullptr || value.is(ContainerKind::module) ||
      (value.is_build_time() && value.weight() > 0))
    return layout;
  layout.kind_ = container;
  for (const Value& item : value.container()->items)
    layout.items_.push_back(with_unset(item, has_numbers));
  return layout;
}

void Layout::open() {
  if (example_.container() != nullptr) {
    kind_ = container;
    for (const Value& item : example_.container()->items) items_.emplace_back(item);
    return;
  }
  kind_ = leaf;
  type_ = type_of(example_);
  dtype_ = dtype_in(example_);
  follows_numpy_ = example_.array() != nullptr && example_.array()->follows_numpy();
  has_only_numbers_ = is_number(example_);
  has_only_zeros_ = is_zero(example_);
}

bool Layout::fail(const Value& value) {
  conflict_ = fmt::format(
      "{}, or {}",
      kind_ == leaf && !has_only_numbers_ ? "a " + to_string(type_) : example_.describe(),
      value.describe());
  return true;
}

bool Layout::widen_leaf(const Value& value, bool stretches_numbers) {
  if (!is_numeric(value)) return fail(value);
  FieldType type = type_of(value);
  if (type_.element == Element::complex) type.element = Element::complex;
  const bool takes_new_grid = has_only_zeros_ || (has_only_numbers_ && stretches_numbers);
  const bool keeps_grid = is_zero(value) || (is_number(value) && stretches_numbers);
  if (keeps_grid) type = {type_.shape, type_.tensor, type.element};
  if (!takes_new_grid && (type.shape != type_.shape || type.tensor != type_.tensor))
    return fail(value);
  has_only_numbers_ = has_only_numbers_ && is_number(value);
  has_only_zeros_ = has_only_zeros_ && is_zero(value);
  const detail::Dtype dtype = promoted(dtype_, dtype_in(value));
  const bool follows_numpy =
      follows_numpy_ || (value.array() != nullptr && value.array()->follows_numpy());
  const bool has_changed =
      type != type_ || dtype.kind != dtype_.kind || follows_numpy != follows_numpy_;
  type_ = type;
  dtype_ = dtype;
  follows_numpy_ = follows_numpy;
  return has_changed;
}

bool Layout::widen(const Value& value, bool stretches_numbers) {
  if (!conflict_.empty() || (kind_ == fixed && example_.is_same(value))) return false;
  const bool opens = kind_ == fixed;
  if (opens && !is_numeric(example_) && example_.container() == nullptr) return fail(value);
  if (opens) open();
  if (kind_ == leaf) return widen_leaf(value, stretches_numbers) || opens;
  const Container* other = value.container();
  if (other == nullptr || other->items.size() != items_.size() ||
      !have_same_keys(*example_.container(), *other))
    return fail(value);
  bool has_changed = opens;
  for (std::size_t k = 0; k < items_.size(); ++k) {
    has_changed = items_[k].widen(other->items[k], stretches_numbers) || has_changed;
    if (conflict_.empty()) conflict_ = items_[k].conflict_;
  }
  return has_changed;
}

bool Layout::has_leaves() const {
  return kind_ == leaf || std::ranges::any_of(items_, &Layout::has_leaves);
}

void Layout::collect(const Value* value, Circuit& circuit, std::vector<Leaf>& leaves) const {
  for (std::size_t k = 0; k < items_.size(); ++k)
    items_[k].collect(value != nullptr ? &value->container()->items[k] : nullptr, circuit, leaves);
  if (kind_ != leaf) return;
  // A view that can no longer be read has no value either.
  const bool is_set =
      value != nullptr && (value->array() == nullptr || !value->array()->is_stale());
  const Field field = detail::broadcast(to_field(is_set ? *value : Value(NAN), circuit), type_);
  leaves.push_back(
      {detail::with_dtype(field, dtype_), is_set && value->array() != nullptr ? *value : Value()});
}

Value Layout::build(std::vector<Value>::const_iterator& arrays) const {
  if (kind_ == leaf && follows_numpy_ && arrays->array() != nullptr)
    arrays->array()->follow_numpy();
  if (kind_ == leaf) return *arrays++;
  if (kind_ == fixed) return example_;
  Value::List items;
  for (const Layout& item : items_) items.push_back(item.build(arrays));
  const Container& like = *example_.container();
  Value built(std::move(items),
              like.kind == ContainerKind::range ? ContainerKind::list : like.kind);
  built.container()->keys = like.keys;
  built.container()->places = like.places;
  return built;
}

}  // namespace pinion::language
