// Finds which inputs a gradient can reach from each node.
#pragma once

#include <set>

#include "core/ir/rewrite.hpp"

namespace pinion::adjoint {

using Slots = std::set<std::uint32_t>;

bool intersect(const Slots& a, const Slots& b);

/// Returns, for each node that the roots need, the input slots on which it depends with a
/// derivative. The result is indexed by node.
std::vector<Slots> find_dependence(const ir::Computation& computation);

/// Returns `slots` and all that they depend on over any number of steps. A step's root k is the
/// next value of the slot `carried[k]`, and `of_root(k)` has the slots on which it depends
/// directly.
Slots closure(Slots slots, const std::vector<std::uint32_t>& carried,
              const std::function<Slots(std::size_t)>& of_root);

/// Whether the values decide between branches anywhere in a computation.
bool has_data_branches(const ir::Computation& computation);

/// Returns the branch that a `select` always takes, if constants alone decide that.
std::optional<std::size_t> fixed_branch(const ir::Graph& graph, const ir::Node& node);

}  // namespace pinion::adjoint
