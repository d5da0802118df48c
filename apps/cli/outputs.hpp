// What `--print` and `--save` write.
#pragma once

#include <memory>
#include <pinion/simulation.hpp>

#include "apps/cli/output_specs.hpp"
#include "apps/cli/printer.hpp"
#include "core/io/journal.hpp"
#include "core/support/log.hpp"

namespace pinion::cli {

/// Refuses a name that cannot be read.
const FieldInfo& readable(const std::string& name, const std::vector<FieldInfo>& fields);

class Outputs {
 public:
  using Notes = std::map<std::string, std::string>;

  /// Refuses a field that its file's format cannot hold. With `Durability::synced`, series go
  /// through journals, so that a later run can take them up. `resumed` is where this one starts.
  Outputs(std::vector<OutputSpec> specs, const Simulation& simulation, Durability durability,
          const Checkpoint* resumed, const Log& log);

  /// Of the outputs that have an interval.
  std::vector<Recording> recordings() const;
  /// What those come to, on average.
  double bytes_a_step() const;

  void print_header() const { printer_.print_header(); }
  /// Writes the samples of a subscription to `recordings()`, up to a time.
  void take(const Reply& reply, std::int64_t last_time);
  /// Writes what is wanted at the end. If the simulation has gone past `time`, only its states are
  /// still those of that time.
  void end(const Simulation& simulation, std::int64_t time);
  /// Completes the files that have a time axis, with what they hold so far. One that has failed
  /// stays absent.
  void close();

  /// What a checkpoint must keep, for a later run to continue the outputs.
  Notes notes() const;
  /// Makes all so far outlast a crash. It may overlap `take`.
  void sync() const;

 private:
  struct Output {
    OutputSpec spec;
    FieldInfo field;
    std::size_t column = 0;
    /// The time of its first sample, and the earliest that this run has yet to write.
    std::int64_t first = 0;
    std::int64_t next = 0;
    std::unique_ptr<io::Series> series{};
    std::unique_ptr<io::Journal> journal{};
    bool has_failed = false;
  };

  io::Output file_of(const Output& output, std::int64_t time) const;
  void continue_from(Output& output, const Checkpoint& checkpoint, const Log& log) const;
  bool is_saved_in_bands(const Output& output) const;
  void write(Output& output, std::int64_t time, const Array& value);

  Precision precision_;
  Durability durability_;
  io::Saver saver_{durability_};
  std::vector<Output> outputs_;
  Printer printer_;
};

}  // namespace pinion::cli
