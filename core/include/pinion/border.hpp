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
    mirror,   ///< A mirror image about the edge cell, which does not repeat.
    // These three hold at the face between the last cell and the first one outside.
    dirichlet,  ///< The value at the face.
    neumann,    ///< The outward slope at the face.
    robin,      ///< A sum of multiples of both.
  };

  /// The rule at one end of an axis. `value` is used by the kind `zero`, and by those at the face.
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

  /// Returns the border called "zero", "clamp", "cyclic", "reflect", "mirror", "valid" or "full".
  /// The names "periodic" and "wrap" mean "cyclic", and "edge" and "nearest" mean "clamp".
  static Border named(std::string_view name);
  /// Returns a border that uses `low` before the first cell, and `high` after the last.
  static Border ends(const Border& low, const Border& high);
  /// Combines one border for each axis. Where fixed values meet in a corner, the later axis wins.
  static Border axes(const std::vector<Border>& each);

  /// Returns the rules at the low and high ends of one axis of a field with `rank` axes.
  std::pair<End, End> on_axis(std::size_t axis, std::size_t rank) const;
  /// Returns `a` and `b` of the Robin border at one end of an axis.
  std::pair<Operand, Operand> robin_factors(std::size_t axis, std::size_t rank, bool is_low) const;

 private:
  struct Rule {
    End end;
    Operand a = 0.0;
    Operand b = 0.0;
  };

  friend detail::Access;

  explicit Border(const End& end) : Border(Rule{end}) {}
  explicit Border(const Rule& rule) : axes_{{rule, rule}} {}
  const Rule& rule_at(std::size_t axis, std::size_t rank, bool is_low) const;

  std::vector<std::pair<Rule, Rule>> axes_;
  bool per_axis_ = false;
};

// These borders hold at the face between the last cell and the first one outside, with the outward
// normal and unit spacing. Each argument is a number, or a field over the other axes.
Border dirichlet(const Operand& value);
Border neumann(const Operand& slope);
/// Returns the border at which a·u + b·∂u/∂n = c.
Border robin(const Operand& a, const Operand& b, const Operand& c);

}  // namespace pinion
