// The frames of series and of recorded cotangents, and the tables in which devices get them.
#pragma once

#include <pinion/pullback.hpp>

#include "actors/gradient/plane_simulation.hpp"

namespace pinion::actors {

class FrameTables {
 public:
  explicit FrameTables(Precision precision) : precision_(precision) {}

  /// Adds the frames of a field, whose planes have these slots.
  void add(const FieldInfo& field, const std::vector<std::uint32_t>& slots, const Frames& frames);
  /// Writes, for each slot, a table of the frames from `first` on. `shift` moves its rows on
  /// cyclically. A table of zeros is left out if the simulation has one already.
  void write(PlaneSimulation& simulation, std::int64_t first, std::int64_t rows,
             std::int64_t shift = 0);
  /// Returns each slot's frame for one step.
  Planes at(std::int64_t step) const;

 private:
  struct Series {
    Shape shape;
    Frames frames{};
    /// The simulations whose table is not all zeros.
    std::set<const PlaneSimulation*> written_to{};
  };

  Precision precision_;
  std::map<std::uint32_t, Series> series_;
};

}  // namespace pinion::actors
