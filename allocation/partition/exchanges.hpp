#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// For each member, the circuit with only its portion of each task, the sends and receives between
/// those, and the rows that its buffers hold. Its tasks still name the kernels and tables of the
/// whole, of which it has none.
///
/// A member fetches what it lacks just before a task, and meanwhile computes the rows that need
/// none of it.
std::vector<optimizer::KernelCircuit> plan_exchanges(const optimizer::KernelCircuit& whole,
                                                     const Layout& layout, std::size_t members);

}  // namespace pinion::allocation
