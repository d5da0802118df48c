#include "actors/gradient/reversal.hpp"

namespace pinion::actors {
namespace {

using adjoint::RunAdjoint;
using adjoint::Slots;

/// Enough requests to keep a device busy, and few enough to show progress.
constexpr std::size_t max_pending = 32;
constexpr std::chrono::milliseconds check_interval{50};

}  // namespace

Reversal::Reversal(AdjointProgram& program, GradientPlan plan, std::int64_t first_time,
                   std::int64_t steps, Planes planes, FrameTables series, FrameTables recorded,
                   const GradientOptions& options)
    : program_(program),
      plan_(plan),
      first_time_(first_time),
      steps_(steps),
      planes_(std::move(planes)),
      series_(std::move(series)),
      recorded_(std::move(recorded)),
      options_(options) {}

void Reversal::check_in() {
  if (options_.stop.stop_requested()) throw Stopped("the gradient was stopped");
  const auto now = std::chrono::steady_clock::now();
  if (!options_.on_progress || now < next_check_) return;
  next_check_ = now + 2 * check_interval;
  const std::int64_t total = (derivative_.first_pass().empty() ? 0 : steps_) +
                             plan_.report.recomputed_steps + plan_.blocks.steps;
  options_.on_progress(std::min(done_, total), total);
}

Reply Reversal::await(Future<Reply>& reply) {
  detail::prepare_to_wait([&] { return reply.is_ready(); });
  do {
    check_in();
  } while (reply.wait_for(check_interval) != std::future_status::ready);
  return reply.get();
}

void Reversal::send(Pending pending) {
  pending_.push_back(std::move(pending));
  wait_for_all(max_pending);
}

void Reversal::wait_for_all(std::size_t but) {
  for (; pending_.size() > but; pending_.pop_front()) {
    Pending& oldest = pending_.front();
    const Reply reply = await(oldest.reply);
    done_ += oldest.steps;
    if (oldest.receive) oldest.receive(reply);
  }
}

void Reversal::start_forward(const Slots& carried) {
  forward_ = carried.empty() ? nullptr : &program_.forward(carried);
  if (forward_ != nullptr) forward_->begin(planes_);
  table_start_.reset();
}

/// Steps from the present position, and then gives `into` the planes of some slots.
void Reversal::step_forward(std::int64_t to, const Slots& kept, Planes& into) {
  const std::int64_t rows = program_.table_rows();
  // Progress is counted by requests, so a long way takes many.
  const std::int64_t longest =
      derivative_.series().empty() ? std::max<std::int64_t>(240, steps_ / 256) : rows;
  while (position_ < to) {
    const std::int64_t start =
        derivative_.series().empty() ? position_ : position_ - position_ % rows;
    if (std::exchange(table_start_, start) != start)
      series_.write(*forward_, start, rows, first_time_ % rows);
    const Request request{.steps = std::min(to, start + longest) - position_,
                          .time = first_time_ + position_};
    position_ += request.steps;
    const std::vector keeps(kept.begin(), position_ == to ? kept.end() : kept.begin());
    send({forward_->submit(request, keeps), request.steps, [keeps, &into](const Reply& reply) {
            for (auto& [slot, plane] : kept_planes(reply, keeps)) into[slot] = std::move(plane);
          }});
  }
}

/// Takes snapshots from the newest one on, and the last of them at the start of `block`.
void Reversal::snapshot_up_to(std::int64_t block) {
  if (derivative_.snapshot().empty() || snapshots_.back().block == block) return;
  // The blocks that have been gone back over must let go of their snapshots first.
  wait_for_all();
  for (const auto& [slot, plane] : snapshots_.back().planes) forward_->write(slot, plane);
  position_ = plan_.blocks.start_of(snapshots_.back().block);
  while (snapshots_.back().block < block) {
    const std::int64_t newest = snapshots_.back().block;
    Snapshot& next = snapshots_.emplace_back(Snapshot{
        newest + plan_.snapshots.next_distance(std::ssize(snapshots_), block + 1 - newest)});
    const std::int64_t start = plan_.blocks.start_of(next.block);
    if (backward_ != nullptr) recomputed_steps_ += start - position_;
    step_forward(start, derivative_.snapshot(), next.planes);
  }
  wait_for_all();
}

void Reversal::end_first_pass() {
  Planes last = planes_;
  if (forward_ != nullptr && derivative_.ends_with_states()) {
    step_forward(steps_, derivative_.first_pass(), last);
    wait_for_all();
  }
  for (auto& [slot, frame] : series_.at(steps_)) last[slot] = std::move(frame);
  planes_.merge(
      program_.at_end()(last, first_time_ + steps_, std::bind_front(&Reversal::await, this)));
  for (const std::uint32_t slot : derivative_.series()) {
    if (const auto found = planes_.find(RunAdjoint::cotangent_slot(slot)); found != planes_.end())
      series_cotangents_[slot][steps_] = found->second->to_array(program_.precision());
  }
}

/// Returns the sums as they are after the blocks that have been gone back over.
Planes Reversal::sums() {
  const adjoint::AdjointStep& adjoint = derivative_.adjoint();
  Planes sums;
  if (backward_ == nullptr) {
    for (std::size_t k = 0; k < adjoint.active.size(); ++k) {
      if (auto seed = planes_.extract(RunAdjoint::cotangent_slot(adjoint.active[k])))
        sums[adjoint.sum_slot(k)] = std::move(seed.mapped());
    }
    return sums;
  }
  std::vector<std::uint32_t> slots;
  while (slots.size() < adjoint.sums.size()) slots.push_back(adjoint.sum_slot(slots.size()));
  Future<Reply> reply = backward_->submit({}, slots);
  wait_for_all();
  return kept_planes(await(reply), slots);
}

void Reversal::switch_backward(std::int64_t length) {
  PlaneSimulation& next = program_.backward(length);
  if (backward_ == &next) return;
  const Planes carried = sums();
  backward_ = &next;
  Planes unchanging = planes_;
  for (const std::uint32_t slot : derivative_.step().carried) unchanging.erase(slot);
  next.begin(unchanging);
  for (const auto& [slot, plane] : carried) next.write(slot, plane);
}

void Reversal::go_back(std::int64_t block) {
  const std::int64_t start = plan_.blocks.start_of(block);
  const std::int64_t length = plan_.blocks.start_of(block + 1) - start;
  switch_backward(length);
  if (!derivative_.snapshot().empty()) {
    for (const auto& [slot, plane] : snapshots_.back().planes) backward_->write(slot, plane);
    snapshots_.pop_back();
  }
  series_.write(*backward_, start, length);
  recorded_.write(*backward_, start, length);
  Request request{.steps = 1, .time = first_time_ + start};
  const std::vector<std::uint32_t>& fed = derivative_.adjoint().fed;
  for (const std::uint32_t slot : fed) {
    for (std::int64_t k = 0; k < length; ++k)
      request.reads.push_back(adjoint::name_of_slot(RunAdjoint::frame_slot(slot, k)));
  }
  send({backward_->submit(std::move(request)), length,
        [this, &fed, start, length](const Reply& reply) {
          for (auto read = reply.reads.begin(); const std::uint32_t slot : fed) {
            for (std::int64_t k = 0; k < length; ++k) series_cotangents_[slot][start + k] = *read++;
          }
        }});
}

Planes Reversal::run() {
  const Await wait = std::bind_front(&Reversal::await, this);
  planes_.merge(program_.at_start()(planes_, 0, wait));
  Snapshot& first = snapshots_.emplace_back();
  for (const std::uint32_t slot : derivative_.snapshot()) first.planes[slot] = planes_.at(slot);
  const std::int64_t blocks = plan_.blocks.count();
  if (steps_ > 0) start_forward(derivative_.first_pass());
  if (blocks > 0) snapshot_up_to(blocks - 1);
  end_first_pass();
  if (blocks > 0 && derivative_.snapshot() != derivative_.first_pass())
    start_forward(derivative_.snapshot());
  for (std::int64_t block = blocks; block-- > 0;) {
    snapshot_up_to(block);
    go_back(block);
  }

  const adjoint::AdjointStep& adjoint = derivative_.adjoint();
  Planes totals = sums();
  for (std::size_t k = 0; k < adjoint.sums.size(); ++k) {
    Plane& total = totals[adjoint.sum_slot(k)];
    if (!total) total = detail::store_on_host(Array::zeros(adjoint.sums[k], program_.precision()));
    planes_[k < adjoint.active.size() ? RunAdjoint::cotangent_slot(adjoint.active[k])
                                      : adjoint.sum_slot(k)] = total;
  }
  planes_.merge(program_.finish()(planes_, 0, wait));
  return std::move(planes_);
}

}  // namespace pinion::actors
