// One run of a derivative: forward with snapshots, and then back over the blocks.
#pragma once

#include <chrono>
#include <deque>

#include "actors/gradient/adjoint_program.hpp"
#include "actors/gradient/frame_tables.hpp"

namespace pinion::actors {

class Reversal {
 public:
  /// `planes` has the params, the given first values and the seeds.
  Reversal(AdjointProgram& program, GradientPlan plan, std::int64_t first_time, std::int64_t steps,
           Planes planes, FrameTables series, FrameTables recorded, const GradientOptions& options);

  /// Returns the planes of the outputs' values and of the gradients, and any others.
  Planes run();
  /// The cotangents of each series that gets any, by slot.
  const std::map<std::uint32_t, Frames>& series_cotangents() const { return series_cotangents_; }
  std::int64_t recomputed_steps() const { return recomputed_steps_; }

 private:
  /// The state at the start of a block. Its planes arrive with a reply.
  struct Snapshot {
    std::int64_t block = 0;
    Planes planes{};
  };

  /// A request that has been sent, and what to do with its reply.
  struct Pending {
    Future<Reply> reply;
    std::int64_t steps = 0;
    std::function<void(const Reply&)> receive{};
  };

  Reply await(Future<Reply>& reply);
  void check_in();
  void send(Pending pending);
  void wait_for_all(std::size_t but = 0);
  void start_forward(const adjoint::Slots& carried);
  void step_forward(std::int64_t to, const adjoint::Slots& kept, Planes& into);
  void snapshot_up_to(std::int64_t block);
  void end_first_pass();
  void go_back(std::int64_t block);
  void switch_backward(std::int64_t length);
  Planes sums();

  AdjointProgram& program_;
  const adjoint::RunAdjoint& derivative_ = program_.derivative();
  GradientPlan plan_;
  std::int64_t first_time_;
  std::int64_t steps_;
  /// The planes that no step changes.
  Planes planes_;
  FrameTables series_;
  FrameTables recorded_;
  const GradientOptions& options_;

  std::deque<Snapshot> snapshots_;
  std::deque<Pending> pending_;
  PlaneSimulation* forward_ = nullptr;
  /// The steps after which `forward_` will be, once its requests have run.
  std::int64_t position_ = 0;
  /// The first step in its tables of series.
  std::optional<std::int64_t> table_start_;
  PlaneSimulation* backward_ = nullptr;
  std::map<std::uint32_t, Frames> series_cotangents_;
  std::int64_t recomputed_steps_ = 0;
  std::int64_t done_ = 0;
  std::chrono::steady_clock::time_point next_check_{};
};

}  // namespace pinion::actors
