#pragma once

#include "runner/clock.hpp"
#include "runner/options.hpp"

namespace pinion::runner {

/// The samples of some outputs up to one time.
struct SampleBatch {
  /// For an interval in steps, what a subscription has delivered. For an interval of the clock, the
  /// same form is filled by reads.
  Reply reply;
  bool is_by_clock = false;
};

/// One sample of one output. It refers to the batch that it came from.
struct OutputSample {
  std::size_t output;
  io::Moment moment;
  const Sample* sample;
};

/// Knows which fields a run's outputs need at which times, and pairs their samples with the
/// clock's.
class Sampler {
 public:
  /// `clock` is null if the circuit has none. It takes no samples for the outputs that `is_large`
  /// marks.
  Sampler(const std::vector<OutputSpec>& outputs, const std::vector<bool>& is_large,
          const Clock* clock);

  /// What to subscribe to, for the outputs that have an interval in steps.
  const std::vector<Recording>& recordings() const { return by_steps_.recordings; }
  /// Returns the memory that those recordings take for each step, on average.
  double bytes_per_step(const std::vector<FieldInfo>& fields) const;

  /// Returns the next time after `now` at which an output is due by the clock, or infinity.
  double next_clock_time(double now) const;
  /// Whether an output has an interval of the clock, of which a multiple lies between two times.
  bool is_due_between(std::size_t output, double before, double now) const;
  /// Reads, of the outputs with an interval of the clock, those for which `is_due` holds.
  SampleBatch read_by_clock(const Simulation& simulation, const io::Moment& now,
                            const std::function<bool(std::size_t output)>& is_due) const;

  /// Lists the samples of a reply in the order of their times.
  std::vector<OutputSample> samples_in(const Reply& reply, bool is_by_clock) const;

 private:
  /// The recordings are those of the outputs, and then those of the clock.
  struct Group {
    std::vector<std::size_t> outputs;
    std::vector<Recording> recordings;
  };

  const std::vector<OutputSpec>& specs_;
  const Clock* clock_;
  Group by_steps_;
  Group by_clock_;
};

}  // namespace pinion::runner
