#pragma once

#include <pinion/simulation.hpp>

#include "core/io/writing/run_info.hpp"

namespace pinion::runner {

/// A circuit's clock, and the rule by which it reaches a time.
class Clock {
 public:
  /// The circuit must have a clock.
  Clock(const Circuit& circuit, Precision precision);

  const std::string& name() const { return metadata_.name; }
  /// Whether the circuit shows that the clock rises by the same amount in each step.
  bool is_steady() const { return is_steady_; }

  /// Returns the moment of a sample of the clock's field.
  io::Moment moment_of(const Sample& sample) const;
  io::Moment read(const Simulation& simulation) const;
  /// Returns the time that all members of an ensemble have reached. It is NaN if any is not finite.
  static double time_of(const io::Moment& moment);

  /// Returns how far rounding may have moved the clock from this time.
  double tolerance(double time) const { return relative_tolerance_ * std::abs(time); }
  /// Whether the clock has reached `time`. Seven steps of 0.1 reach 0.7, however they were rounded.
  bool has_reached(double now, double time) const { return now >= time - tolerance(time); }
  /// Returns the greatest number of intervals whose sum the clock has reached.
  double intervals_reached(double now, double interval) const;

  /// Whether rounding at this time is so large that it blurs times that are `interval` apart.
  bool is_too_coarse(double time, double interval) const { return interval < 2 * tolerance(time); }
  /// Says that, with the remedies.
  std::string describe_coarseness(double time) const;

 private:
  Metadata::Clock metadata_;
  bool is_steady_;
  double relative_tolerance_;
};

}  // namespace pinion::runner
