// The members of `Outputs` for fields that are too large to be whole on the host.
#include <algorithm>

#include "actors/field_reader.hpp"
#include "runner/outputs.hpp"

namespace pinion::runner {

std::vector<bool> Outputs::find_large(const std::vector<OutputSpec>& specs,
                                      const Simulation& simulation,
                                      const std::set<std::string>& shared) {
  const Status status = simulation.status();
  std::vector<bool> is_large;
  for (const OutputSpec& spec : specs)
    is_large.push_back(
        !spec.path.empty() && !shared.contains(spec.field) &&
        actors::stays_divided(find_readable(spec.field, simulation.fields()).type, status) &&
        is_written_in_parts(io::Destination(path_at(spec, 0)).format));
  return is_large;
}

SampleBatch Outputs::read_by_clock(const Simulation& simulation, const io::Moment& now,
                                   const std::function<bool(std::size_t)>& is_due) {
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    if (outputs_[k].is_large && outputs_[k].spec.every_time && is_due(k))
      outputs_[k].due_by_clock = now.step;
  }
  return sampler_.read_by_clock(simulation, now, is_due);
}

std::int64_t Outputs::next_large_time(std::int64_t time) const {
  std::int64_t next = std::numeric_limits<std::int64_t>::max();
  for (const Output& output : outputs_) {
    if (output.is_large && output.spec.every)
      next = std::min(next, round_up(time + 1, *output.spec.every));
  }
  return next;
}

bool Outputs::is_large_and_due(const Output& output, std::int64_t time) {
  return output.is_large && time >= output.next &&
         (output.spec.every ? time % *output.spec.every == 0 : output.due_by_clock == time);
}

bool Outputs::has_large_samples(std::int64_t time) const {
  return std::ranges::any_of(outputs_,
                             [&](const Output& one) { return is_large_and_due(one, time); });
}

void Outputs::write_large_samples(const Simulation& simulation, std::int64_t time) {
  for (Output& output : outputs_) {
    if (is_large_and_due(output, time)) write_in_parts(output, simulation, time);
  }
}

void Outputs::write_in_parts(Output& output, const Simulation& simulation, std::int64_t time) {
  const std::int64_t now = simulation.time();
  if (now != time && output.field.role != FieldRole::state) return;
  const std::string& name = output.spec.field;
  write_to_file(output, moment_at(simulation, time),
                {output.field.type, precision_,
                 actors::field_reader(simulation, name, now, "a sample of '" + name + "'")});
  output.next = time + 1;
  output.last = time;
}

}  // namespace pinion::runner
