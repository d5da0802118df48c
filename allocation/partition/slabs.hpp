#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// How the members share the cells of a large plane.
struct GridCut {
  /// Each member's part of the cells. They add up to 1.
  std::vector<double> fractions;
  /// How many consecutive members share a slab, which they cut along the second axis into pencils.
  /// It divides the number of members.
  std::size_t pencils_per_slab = 1;
  /// The size of the circuit's ensemble, or 0. Even a small plane with so many rows is cut, so that
  /// all values of one run lie on one device.
  std::int64_t ensemble_size = 0;
};

/// Cuts each large plane into slabs along its first axis, and perhaps those into pencils.
Layout lay_out_slabs(const optimizer::KernelCircuit& circuit, const Members& members,
                     const GridCut& cut);

}  // namespace pinion::allocation
