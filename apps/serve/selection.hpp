#pragma once

#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/request.hpp>
#include <string_view>

namespace pinion::serve {

/// The part of a field that a client asks for.
class Selection {
 public:
  /// `index` is written as in NumPy, for the field's axes: "10,::4,-64:". An empty one is the
  /// whole.
  Selection(const FieldInfo& field, std::string_view index);

  /// Without the axes that a single number has picked from.
  const FieldType& type() const { return type_; }

  /// It has no axes if it is the whole field.
  const Window& window() const { return window_; }
  /// Gives the window's values the shape of the type.
  std::shared_ptr<const Array> reshaped(std::shared_ptr<const Array> values) const;

 private:
  Window window_;
  FieldType type_;
};

}  // namespace pinion::serve
