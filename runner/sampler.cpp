#include "runner/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fields/encoding.hpp"

namespace pinion::runner {

Sampler::Sampler(const std::vector<OutputSpec>& outputs, const std::vector<bool>& is_large,
                 const Clock* clock)
    : specs_(outputs), clock_(clock) {
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (!has_interval(outputs[k]) || is_large[k]) continue;
    Group& group = outputs[k].every ? by_steps_ : by_clock_;
    group.outputs.push_back(k);
    group.recordings.push_back({outputs[k].field, outputs[k].every.value_or(1)});
  }
  if (clock == nullptr) return;
  for (Group* group : {&by_steps_, &by_clock_}) {
    std::set<std::int64_t> intervals;
    for (const Recording& recording : group->recordings) intervals.insert(recording.every);
    for (const std::int64_t every : intervals) group->recordings.push_back({clock->name(), every});
  }
}

double Sampler::bytes_per_step(const std::vector<FieldInfo>& fields) const {
  double bytes = 0;
  for (const auto& [name, every] : recordings()) {
    const std::size_t each =
        sizeof(Sample) + encoded_bytes(find_readable(name, fields).type, Encoding::f64);
    bytes += static_cast<double>(each) / static_cast<double>(every);
  }
  return bytes;
}

double Sampler::next_clock_time(double now) const {
  double next = INFINITY;
  for (const OutputSpec& spec : specs_) {
    if (!spec.every_time) continue;
    next =
        std::min(next, (clock_->intervals_reached(now, *spec.every_time) + 1) * *spec.every_time);
  }
  return next;
}

bool Sampler::is_due_between(std::size_t output, double before, double now) const {
  const double interval = *specs_[output].every_time;
  return clock_->intervals_reached(now, interval) > clock_->intervals_reached(before, interval);
}

SampleBatch Sampler::read_by_clock(const Simulation& simulation, const io::Moment& now,
                                   const std::function<bool(std::size_t)>& is_due) const {
  SampleBatch batch{{.time = now.step}, true};
  batch.reply.recordings.resize(by_clock_.recordings.size());
  std::vector<std::size_t> due;
  for (std::size_t k = 0; k < by_clock_.outputs.size(); ++k) {
    if (is_due(by_clock_.outputs[k])) due.push_back(k);
  }
  if (due.empty()) return batch;
  std::vector<std::string> names;
  for (const std::size_t k : due) names.push_back(by_clock_.recordings[k].field);
  std::vector<Array> values = simulation.read_many(std::move(names));
  for (std::size_t k = 0; k < due.size(); ++k)
    batch.reply.recordings[due[k]].push_back({now.step, std::move(values[k])});
  batch.reply.recordings.back().push_back({now.step, {{std::ssize(now.clock)}, now.clock}});
  return batch;
}

std::vector<OutputSample> Sampler::samples_in(const Reply& reply, bool is_by_clock) const {
  const Group& group = is_by_clock ? by_clock_ : by_steps_;
  std::map<std::int64_t, const Sample*> clock_at;
  for (std::size_t k = group.outputs.size(); k < group.recordings.size(); ++k) {
    for (const Sample& sample : reply.recordings[k]) clock_at[sample.time] = &sample;
  }
  std::vector<OutputSample> samples;
  for (std::size_t k = 0; k < group.outputs.size(); ++k) {
    for (const Sample& sample : reply.recordings[k]) {
      samples.push_back({group.outputs[k],
                         clock_ != nullptr ? clock_->moment_of(*clock_at.at(sample.time))
                                           : io::Moment{sample.time},
                         &sample});
    }
  }
  std::ranges::stable_sort(samples, {}, [](const OutputSample& one) { return one.moment.step; });
  return samples;
}

}  // namespace pinion::runner
