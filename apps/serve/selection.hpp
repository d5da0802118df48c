#pragma once

#include <optional>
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

  Request request() const;
  /// Takes the answer to that request.
  Array values(Reply reply) const;

 private:
  bool is_whole_ = true;
  Window window_;
  FieldType type_;
};

}  // namespace pinion::serve
