// The compiled simulations of one derivative, and the choice of how many steps a block takes.
#pragma once

#include "actors/gradient/plane_simulation.hpp"
#include "allocation/snapshots.hpp"

namespace pinion::actors {

/// How the steps of a run divide into blocks. Those that fill no long block come last, one by one.
struct Blocks {
  std::int64_t steps = 0;
  std::int64_t length = 1;

  std::int64_t long_blocks() const { return steps / length; }
  std::int64_t count() const { return long_blocks() + steps % length; }
  /// Returns the number of steps before a block.
  std::int64_t start_of(std::int64_t block) const {
    return std::min(block, long_blocks()) * (length - 1) + block;
  }
};

struct GradientPlan {
  Blocks blocks;
  allocation::SnapshotPlan snapshots;
  GradientReport report;
};

class AdjointProgram {
 public:
  AdjointProgram(const Runtime& runtime, const detail::CircuitData& circuit,
                 const DerivativeQuery& query);

  const adjoint::RunAdjoint& derivative() const { return derivative_; }
  Precision precision() const { return setup_.config.precision.value(); }
  /// The rows of the tables from which the steps forward take their series.
  std::int64_t table_rows() const { return table_rows_; }

  /// Compiles all that a run of so many steps needs, and plans its memory.
  GradientPlan plan(std::int64_t steps, std::optional<std::int64_t> memory);

  PlaneFunction& at_start() { return at_start_; }
  PlaneFunction& at_end() { return at_end_; }
  PlaneFunction& finish() { return finish_; }
  /// Returns the simulation that steps these carried slots.
  PlaneSimulation& forward(const adjoint::Slots& carried);
  /// Returns the simulation that goes back over a block of a length that `plan` has given.
  PlaneSimulation& backward(std::int64_t length);
  std::vector<PlaneSimulation*> simulations();

 private:
  std::int64_t choose_length();
  std::unique_ptr<PlaneSimulation> compile_block(const adjoint::BlockShape& block) const;

  GradientSetup setup_;
  adjoint::RunAdjoint derivative_;
  std::int64_t table_rows_ = 4096;
  PlaneFunction at_start_;
  PlaneFunction at_end_;
  PlaneFunction finish_;
  std::map<adjoint::Slots, PlaneSimulation> forward_;
  std::map<std::int64_t, std::unique_ptr<PlaneSimulation>> backward_;
  std::optional<std::int64_t> best_length_;
};

}  // namespace pinion::actors
