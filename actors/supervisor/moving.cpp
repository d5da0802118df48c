// The coordinator's methods for moving a simulation to other devices. Once all work has ended, one
// batch reads the states and sensors, and the first batch on the new devices writes them. Sensors,
// actuators and subscribers are unaffected. If that batch fails, the same values are written back
// to the old devices.
#include "actors/supervisor/coordinator.hpp"

namespace pinion::actors {

void Coordinator::handle(MoveMessage message) {
  const auto job = std::make_shared<Job>(Job{.respond = std::move(message.respond)});
  job->move = std::make_shared<Move>(Move{std::move(message.destination)});
  waiting_.insert(find_hold(message.hold), job);
}

Move* Coordinator::active_move() const {
  return !waiting_.empty() && waiting_.front()->has_begun ? waiting_.front()->move.get() : nullptr;
}

bool Coordinator::begin_move() {
  const JobPointer job = waiting_.front();
  if (job->has_begun || !pending_batches_.empty() || dispatcher_->running_kernels() > 0 ||
      !ports_.is_idle())
    return false;
  job->has_begun = true;
  if (is_halted_) {
    // A failed simulation has no values to save. The reset that it needs will start the new
    // devices.
    swap_plans(*job->move);
    finish_sending(job);
    return true;
  }
  Batch reads;
  for (std::uint32_t field = 0; field < circuit().fields.size(); ++field) {
    const auto& [info, planes, observe] = circuit().fields[field];
    if (info.role != FieldRole::state && info.role != FieldRole::sensor) continue;
    reads.emplace_back(ReadField{field, batcher_.time()});
    for (RegisterId plane : planes) job->move->saved_planes.push_back({plane});
  }
  submit_batch({job}, {std::move(reads)});
  return true;
}

void Coordinator::continue_move(Move& move, std::vector<Array> planes) {
  if (std::exchange(move.has_switched, true)) {
    move.saved_planes.clear();
    move.other_plan.reset();
    return finish_sending(JobPointer(waiting_.front()));
  }
  for (std::size_t k = 0; k < planes.size(); ++k)
    move.saved_planes[k].values = std::move(planes[k]);
  restore_on_other_plan(move);
}

bool Coordinator::roll_back_move(const DeviceFailed& failure) {
  Move* const move = active_move();
  if (move == nullptr || !move->has_switched || waiting_.front()->failure) return false;
  waiting_.front()->failure =
      as_exception({"the simulation stays where it was: " + failure.reason, failure.lost_worker});
  pending_batches_.clear();
  outbox_.clear();
  restore_on_other_plan(*move);
  return true;
}

void Coordinator::restore_on_other_plan(Move& move) {
  swap_plans(move);
  submit_batch({waiting_.front()}, {batcher_.make_move_batch(move.saved_planes)});
}

void Coordinator::swap_plans(Move& move) {
  // After a failure, CPU kernels of the old plan may still be running.
  const int running_kernels = dispatcher_->running_kernels();
  std::swap(compiled_, *move.other_plan);
  ports_.set_plan(circuit());
  batcher_.set_plan(compiled_);
  dispatcher_.emplace(*compiled_.plan, outbox_, running_kernels);
  profiler_->set_plan(compiled_);
  init_for_plan();
  outbox_.emplace_back(AbandonDevice{.has_moved = true});
}

}  // namespace pinion::actors
