// Keeps track of which names share an array, when a loop or a branch decides that at run time.
#pragma once

#include "core/language/journal.hpp"
#include "core/language/layout.hpp"

namespace pinion::language {

class Aliases {
 public:
  /// For pairs of arrays, the 0-D condition that they are the same. The first of a pair is a leaf.
  /// The second is a later leaf, or counts on through the arrays that are older than the loop or
  /// branch.
  using Conditions = std::map<std::pair<std::size_t, std::size_t>, Field>;

  /// Arrays from before this epoch are the older ones.
  Aliases(Journal& journal, std::int64_t epoch) : journal_(journal), epoch_(epoch) {}

  /// Returns the conditions that hold among some leaves, but those that are 0.
  Conditions among(const std::vector<Leaf>& leaves);
  /// Returns a new array for each field. They share memory under these conditions. Where one of the
  /// `sources` of a field is a view of another array, its array is guarded against changes.
  std::vector<Value> make_arrays(const std::vector<Field>& fields, const Conditions& conditions,
                                 const std::vector<const std::vector<Leaf>*>& sources);

 private:
  std::size_t number_of_older(const std::shared_ptr<ArrayMemory>& memory);
  void guard_view(const std::vector<Value>& arrays, std::size_t number,
                  const std::vector<Leaf>& leaves) const;

  Journal& journal_;
  std::int64_t epoch_;
  std::vector<std::shared_ptr<ArrayMemory>> older_;
};

}  // namespace pinion::language
