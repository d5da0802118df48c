#pragma once

#include "core/circuit/value.hpp"

namespace pinion::language {

/// Carries out the calls of `describe` in a model. These give a value, and the circuit wants a
/// name.
class Descriptions {
 public:
  explicit Descriptions(Circuit& circuit) : circuit_(circuit) {}

  /// Notes that `value` has been declared under this name, and returns the value to bind to it.
  /// That is a new handle to the same array if the array has a declared name already.
  Value add_name(const std::string& name, const Value& value);

  /// Carries out `describe(field, axes, units, long_name)`, which stands at `place`. If the field
  /// has no declared name yet, the call takes effect when it gets one.
  void describe(const Arguments& arguments, const std::string& place);

  /// Returns a warning for each call whose field has not got a name.
  std::vector<std::string> warnings() const;

 private:
  struct Pending {
    Value field;
    FieldMetadata metadata;
    std::string place;
  };

  /// Returns the name under which this very array was declared, or null. Equal numbers do not
  /// count, since the two axes of a square often have them.
  const std::string* name_of(const Value& value) const;
  std::string axis_name(const Value& axis) const;

  Circuit& circuit_;
  std::vector<std::pair<std::string, Value>> names_;
  std::vector<Pending> pending_;
};

}  // namespace pinion::language
