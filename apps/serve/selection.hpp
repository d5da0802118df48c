#pragma once

#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/request.hpp>
#include <string_view>

#include "apps/serve/reals.hpp"

namespace pinion::serve {

/// The part of a field that a client asks for.
class Selection {
 public:
  /// Parses `index`, a NumPy index of the field's axes such as "10,::4,-64:". An empty index
  /// selects the whole field.
  Selection(const FieldInfo& field, std::string_view index);

  /// Returns the type of the result, which lacks each axis that was indexed by a single number.
  const FieldType& type() const { return type_; }

  /// Returns the window to read. It has no axes if the whole field is selected.
  const Window& window() const { return window_; }
  /// Reshapes the values read from `window()` to the shape of `type()`.
  std::shared_ptr<const Array> reshaped(std::shared_ptr<const Array> values) const;

 private:
  Window window_;
  FieldType type_;
};

/// Parses a position or START:STOP among `count` real numbers. An empty text picks them all.
RealSpan parse_reals(std::string_view text, std::int64_t count);

}  // namespace pinion::serve
