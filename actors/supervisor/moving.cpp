// The coordinator's part in moving a simulation. Once all is quiet, one batch reads the states and
// sensors, and the first batch on the new devices writes them. Sensors, actuators and subscribers
// notice nothing. If those devices fail at that, the same values go back to the old ones.
#include "actors/supervisor/coordinator.hpp"

namespace pinion::actors {

void Coordinator::handle(MoveOrder order) {
  const auto job = std::make_shared<Job>(Job{.respond = std::move(order.respond)});
  job->move = std::make_shared<Move>(Move{std::move(order.destination)});
  waiting_.push_back(job);
}

Move* Coordinator::move_under_way() const {
  return !waiting_.empty() && waiting_.front()->has_begun ? waiting_.front()->move.get() : nullptr;
}

bool Coordinator::begin_move() {
  const JobPointer job = waiting_.front();
  if (job->has_begun || !flights_.empty() || dispatcher_->running_kernels() > 0 ||
      !ports_.is_quiet())
    return false;
  job->has_begun = true;
  if (is_halted_) {
    // There is nothing to take along. The reset that it needs starts the new devices.
    change_places(*job->move);
    finish_sending(job);
    return true;
  }
  Batch reads;
  for (std::uint32_t field = 0; field < circuit().fields.size(); ++field) {
    const auto& [info, planes, observe] = circuit().fields[field];
    if (info.role != FieldRole::state && info.role != FieldRole::sensor) continue;
    reads.emplace_back(ReadField{field, batcher_.time()});
    for (RegisterId plane : planes) job->move->luggage.push_back({plane});
  }
  launch({job}, {std::move(reads)});
  return true;
}

void Coordinator::land_move(Move& move, std::vector<Array> planes) {
  if (std::exchange(move.has_left, true)) {
    move.luggage.clear();
    move.other.reset();
    return finish_sending(JobPointer(waiting_.front()));
  }
  for (std::size_t k = 0; k < planes.size(); ++k) move.luggage[k].values = std::move(planes[k]);
  arrive(move);
}

bool Coordinator::turn_back(const DeviceFailed& failure) {
  Move* const move = move_under_way();
  if (move == nullptr || !move->has_left || waiting_.front()->failure) return false;
  waiting_.front()->failure =
      as_exception({"the simulation stays where it was: " + failure.reason, failure.lost_worker});
  flights_.clear();
  outbox_.clear();
  arrive(*move);
  return true;
}

void Coordinator::arrive(Move& move) {
  change_places(move);
  launch({waiting_.front()}, {batcher_.take_arrival(move.luggage)});
}

void Coordinator::change_places(Move& move) {
  // Kernels of the plan that is left may still be running after a failure.
  const int running_kernels = dispatcher_->running_kernels();
  std::swap(compiled_, *move.other);
  ports_.adopt(circuit());
  batcher_.adopt(compiled_);
  dispatcher_.emplace(*compiled_.plan, outbox_, running_kernels);
  profiler_->adopt(compiled_);
  settle_in();
  outbox_.emplace_back(AbandonDevice{.has_moved = true});
}

}  // namespace pinion::actors
