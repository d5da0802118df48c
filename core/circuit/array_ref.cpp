#include "core/circuit/array_ref.hpp"

#include "core/circuit/building.hpp"

namespace pinion {

bool ArrayRef::is_stale() const {
  return std::ranges::any_of(memory_->possible_bases, [](const auto& possible) {
    const std::shared_ptr<ArrayMemory> base = possible.first.lock();
    return base && detail::planes_of(base->contents.field) != possible.second;
  });
}

const Field& ArrayRef::field() const {
  if (is_stale())
    reject(
        "a loop or a branch may have made this a view of an array that has changed since; take a "
        ".copy() of the view there");
  const Field& whole = memory_->contents.field;
  if (steps_.empty()) return whole;
  if (!cached_ || detail::planes_of(cached_->first) != detail::planes_of(whole)) {
    Field view = whole;
    for (const ViewStep& step : steps_) view = step.get(view);
    cached_ = {whole, view};
  }
  return cached_->second;
}

ArrayRef ArrayRef::viewed(ViewStep step) const {
  constexpr std::size_t max_steps = 100;
  const Field part = step.get(field());
  Shape own = strides_;
  if (!is_view()) {
    own.assign(field().shape().size(), 1);
    for (std::size_t axis = own.size(); axis-- > 1;)
      own[axis - 1] = own[axis] * field().shape()[axis];
  }
  const std::optional<Shape> strides = step.strides(own);
  if (!strides) return ArrayRef(part);
  if (steps_.size() == max_steps) {
    // A long chain of slices is read like any other field, at no cost for its length.
    ArrayRef copy(part);
    copy.memory_->refusal = fmt::format(
        "this is a view of {} views; assign into a .copy(), or into the array itself", max_steps);
    copy.memory_->possible_bases = memory_->possible_bases;
    copy.memory_->possible_bases.emplace_back(memory_, detail::planes_of(memory_->contents.field));
    return copy;
  }
  ArrayRef view = *this;
  view.steps_.push_back(std::move(step));
  view.strides_ = *strides;
  view.cached_ = {memory_->contents.field, part};
  return view;
}

Field ArrayRef::stored_with(const Field& field) const {
  if (!memory_->refusal.empty()) throw InputError(memory_->refusal);
  std::vector<Field> bases{memory_->contents.field};
  for (const ViewStep& step : steps_) {
    if (!step.put) reject("a broadcast is read-only; assign into a .copy() of it");
    if (&step != &steps_.back()) bases.push_back(step.get(bases.back()));
  }
  Field whole = field;
  for (std::size_t k = steps_.size(); k-- > 0;) whole = steps_[k].put(bases[k], whole);
  return whole;
}

}  // namespace pinion
