// Works out which cells of a field an index picks, by NumPy's rules.
#pragma once

#include "core/numpy/axes.hpp"
#include "core/support/range.hpp"

namespace pinion::np {

struct Selection {
  /// What the index picks on one axis of the field: a slice, one position, or computed positions.
  struct Along {
    Progression cells{0, 0, 1};
    /// For a slice, its axis in the result.
    std::optional<std::size_t> result_axis{};
    /// Positions that count from 0: a 0-D field, or one with the shape of all index arrays.
    std::optional<Field> positions{};
  };

  /// The shape of the result.
  Shape shape{};
  std::vector<Along> axes{};
  /// The shape to which the index arrays broadcast, and where it begins among the result's axes.
  Shape array_shape{};
  std::size_t first_array_axis = 0;
  /// Where the positions lie inside the field, unless that is known to hold everywhere.
  std::optional<Field> is_inside{};

  bool is_empty() const { return element_count(shape) == 0; }
  bool has_positions() const;
};

/// Whether an index item is a mask, and not an array of integers. Refuses a field that is neither.
bool is_mask(const Index& item);
/// Returns the indices with slices in place of `...`, and for the axes that they leave out.
Indices spelled_out(const Field& x, const Indices& indices);
/// Refuses a mask unless it has the lengths of `x` from `axis` on.
void expect_mask_fits(const Field& x, std::size_t axis, const Field& mask);
/// A mask must be constant, since the count of its cells is a length of the result.
Selection select_cells(const Field& x, const Indices& indices);

}  // namespace pinion::np
