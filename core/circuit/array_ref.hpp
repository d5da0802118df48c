// The arrays of the model language. A field never changes, but the array that holds it can be
// assigned into, and other names and views then see the change, as in NumPy.
#pragma once

#include <functional>
#include <memory>
#include <pinion/circuit.hpp>

namespace pinion {

/// The memory of an array, which its views share.
struct ArrayMemory {
  /// The memory of another array, which is this one whenever a 0-D condition holds. That happens
  /// where a loop or a branch decides at run time which array a name has.
  struct Alias {
    std::weak_ptr<ArrayMemory> other;
    Field condition;
  };

  /// What an assignment changes.
  struct Contents {
    Field field;
    std::vector<Alias> aliases{};
    /// Whether the array comes from NumPy's spellings, or was assigned into. Only then does `+=` on
    /// its name change it in place.
    bool follows_numpy = false;
  };

  Contents contents;
  /// For a state, its handle.
  std::optional<State> state{};
  /// If the array cannot be assigned into, the message that says why.
  std::string refusal{};
  /// The arrays of which this one may be a view, depending on the run, with the planes that they
  /// had. It cannot be read once one of them has changed.
  std::vector<std::pair<std::weak_ptr<ArrayMemory>, std::vector<std::uint32_t>>> possible_bases{};
  /// The line of a `+=` that gave one of the array's names a new array, and left this one
  /// unchanged.
  std::string superseded_at{};
  /// Whether the array has had nodes of its own since it was made, for the sake of a storage
  /// format.
  bool is_distinct = false;
  /// When the evaluator first saw the array, or 0 if it has not yet.
  std::int64_t epoch = 0;
};

/// One step from an array to a view of it.
struct ViewStep {
  std::function<Field(const Field& base)> get;
  /// Returns the base with the view's cells replaced. It is empty for a view that is read-only.
  std::function<Field(const Field& base, const Field& view)> put{};
  /// Returns the view's strides in NumPy, given the base's, or nothing if NumPy would make a copy.
  std::function<std::optional<Shape>(const Shape& strides)> strides{};
};

/// An array: all of some memory, or a view of it.
class ArrayRef {
 public:
  explicit ArrayRef(Field field)
      : memory_(std::make_shared<ArrayMemory>(ArrayMemory{{std::move(field)}})) {}

  const std::shared_ptr<ArrayMemory>& memory() const { return memory_; }
  bool is_view() const { return !steps_.empty(); }
  /// Returns what the array holds now. The reference lasts until the next assignment.
  const Field& field() const;
  const FieldType& type() const {
    return (cached_ ? cached_->second : memory_->contents.field).type();
  }
  /// Whether the array cannot be read, because one of its `possible_bases` has changed.
  bool is_stale() const;
  /// Returns a view of this array, or a copy where NumPy would make one.
  ArrayRef viewed(ViewStep step) const;
  /// Returns the field that the memory has once this view holds `field`.
  Field stored_with(const Field& field) const;

  bool follows_numpy() const { return follows_numpy_ || memory_->contents.follows_numpy; }
  void follow_numpy() { (is_view() ? follows_numpy_ : memory_->contents.follows_numpy) = true; }

 private:
  std::shared_ptr<ArrayMemory> memory_;
  std::vector<ViewStep> steps_;
  Shape strides_;
  bool follows_numpy_ = false;
  /// The memory's field when the view was last read, and the view of that.
  mutable std::optional<std::pair<Field, Field>> cached_;
};

}  // namespace pinion
