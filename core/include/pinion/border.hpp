#pragma once

#include <pinion/circuit.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace pinion {

/// What lies outside a field. One rule serves every axis, unless built with `axes` or `ends`.
class Border {
 public:
  enum Kind : std::uint8_t {
    zero,     ///< A fixed value: 0, or the one given to the constructor.
    clamp,    ///< The nearest cell.
    cyclic,   ///< The other side.
    reflect,  ///< A mirror image in which the edge cell repeats.
    valid,    ///< For filters: only where the filter fits.
    full,     ///< For filters: wherever the filter overlaps, with zeros outside.
  };

  struct End {
    Kind kind = zero;
    Operand value = 0.0;
  };

  // NOLINTBEGIN(google-explicit-constructor)
  Border(Kind kind) : Border(End{.kind = kind}) {}
  Border(double outside) : Border(End{.value = outside}) {}
  /// `outside` is 0-D.
  Border(const Field& outside) : Border(End{.value = outside}) {}
  // NOLINTEND(google-explicit-constructor)

  /// "zero", "clamp", "cyclic", "reflect", "valid" or "full".
  static Border named(std::string_view name);
  /// One rule before the first cell, another after the last.
  static Border ends(const Border& low, const Border& high);
  /// A border for each axis. Where fixed values meet in a corner, the later axis wins.
  static Border axes(const std::vector<Border>& each);

  /// The low and high end of one axis of a field with `rank` axes.
  std::pair<End, End> on_axis(std::size_t axis, std::size_t rank) const;

 private:
  explicit Border(const End& end) : axes_{{end, end}} {}

  std::vector<std::pair<End, End>> axes_;
  bool per_axis_ = false;
};

}  // namespace pinion
