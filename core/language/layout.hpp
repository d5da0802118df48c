// What the values that a name can have at run time have in common.
#pragma once

#include "core/circuit/value.hpp"

namespace pinion::language {

/// One field within a value.
struct Leaf {
  Field field;
  /// The array that holds the field. It is None if the field stands for a number, or for no value.
  Value array{};
};

/// The parts of some values that are the same in all, and the types of the fields in which they
/// differ.
class Layout {
 public:
  /// Returns the layout of just this value.
  explicit Layout(Value value) : example_(std::move(value)) {}
  /// Returns the layout of this value and of no value, in which every array is a leaf. With
  /// `has_numbers`, so is every number.
  static Layout with_unset(const Value& value, bool has_numbers);

  /// Makes the layout cover another value, and returns whether that changed it. Unless
  /// `stretches_numbers`, 0 is the only number that can stand for a grid.
  bool widen(const Value& value, bool stretches_numbers);
  /// If no layout covers all values, describes two that differ, as in "a list of 2 items, or None".
  const std::string& conflict() const { return conflict_; }
  bool has_leaves() const;

  /// Appends the leaves of a value that the layout covers. Without a value, they are NaN.
  void collect(const Value* value, Circuit& circuit, std::vector<Leaf>& leaves) const;
  /// Returns the value whose leaves are the next arrays.
  Value build(std::vector<Value>::const_iterator& arrays) const;

 private:
  enum Kind : std::uint8_t { fixed, leaf, container };

  void open();
  bool widen_leaf(const Value& value, bool stretches_numbers);
  bool fail(const Value& value);

  Kind kind_ = fixed;
  Value example_;
  FieldType type_;
  detail::Dtype dtype_;
  bool follows_numpy_ = false;
  /// Whether all values so far are numbers, and whether all are 0.
  bool has_only_numbers_ = false;
  bool has_only_zeros_ = false;
  std::vector<Layout> items_;
  std::string conflict_;
};

}  // namespace pinion::language
