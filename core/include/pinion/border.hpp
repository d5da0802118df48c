#pragma once

#include <pinion/circuit.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace pinion {

/// The rule that gives the values outside a field. One rule serves both ends of every axis, unless
/// the border is built with `axes` or `ends`.
class Border {
 public:
  enum Kind : std::uint8_t {
    zero,     ///< A fixed value: 0, or the one given to the constructor.
    clamp,    ///< The value of the nearest cell.
    cyclic,   ///< The value from the opposite side, as on a torus.
    reflect,  ///< A mirror image in which the edge cell repeats.
    valid,    ///< A filter gives results only where it fits inside the field.
    full,     ///< A filter gives results wherever it overlaps the field, with zeros outside.
  };

  /// The rule at one end of an axis. `value` is used only by the kind `zero`.
  struct End {
    Kind kind = zero;
    Operand value = 0.0;
  };

  // NOLINTBEGIN(google-explicit-constructor)
  Border(Kind kind) : Border(End{.kind = kind}) {}
  Border(double outside) : Border(End{.value = outside}) {}
  /// Takes the fixed value from `outside`, which must be a 0-D field.
  Border(const Field& outside) : Border(End{.value = outside}) {}
  // NOLINTEND(google-explicit-constructor)

  /// Returns the border called "zero", "clamp", "cyclic", "reflect", "valid" or "full".
  static Border named(std::string_view name);
  /// Returns a border that uses `low` before the first cell, and `high` after the last.
  static Border ends(const Border& low, const Border& high);
  /// Combines one border for each axis. Where fixed values meet in a corner, the later axis wins.
  static Border axes(const std::vector<Border>& each);

  /// Returns the rules at the low and high ends of one axis of a field with `rank` axes.
  std::pair<End, End> on_axis(std::size_t axis, std::size_t rank) const;

 private:
  explicit Border(const End& end) : axes_{{end, end}} {}

  std::vector<std::pair<End, End>> axes_;
  bool per_axis_ = false;
};

}  // namespace pinion
