#pragma once

#include <memory>

#include "core/io/writing/journal.hpp"
#include "core/support/log.hpp"
#include "runner/csv_printer.hpp"
#include "runner/output_notes.hpp"
#include "runner/sampler.hpp"

namespace pinion::runner {

/// Writes the samples of `RunOptions::outputs` to their files, their functions or the printed CSV.
/// Each output skips the times that it has already written, so a run can go back to a checkpoint.
class Outputs {
 public:
  /// Refuses a field that cannot be read, or that its file's format cannot hold. It writes nothing.
  /// `shared` has the fields that an ensemble's members share. `clock` is null if there is none,
  /// and `resumed` if the run starts from no checkpoint.
  Outputs(const RunOptions& options, const Simulation& simulation, io::RunInfo run,
          const std::set<std::string>& shared, const Clock* clock, const Checkpoint* resumed,
          const Log& log);

  /// Opens the series for a run that starts at `time`. In a run that writes checkpoints or resumes,
  /// they go through journals, so that a later run can continue them. `params` is the JSON for
  /// `RunInfo::params`.
  void open(std::int64_t time, std::string params);

  const Sampler& sampler() const { return sampler_; }
  /// Whether an output has written nothing yet, and is to begin at this time.
  bool begins_at(std::size_t output, std::int64_t time) const {
    return !outputs_[output].last && outputs_[output].first == time;
  }

  /// Works like `Sampler::read_by_clock`. A large output that is due is only noted.
  SampleBatch read_by_clock(const Simulation& simulation, const io::Moment& now,
                            const std::function<bool(std::size_t output)>& is_due);

  // A large output is one whose field stays divided among the devices. No sample of it is ever
  // whole on the host, so the run must stop at each of its times, to have it written a part at a
  // time.

  /// Returns the first time after this one at which a large output with an interval in steps is
  /// due.
  std::int64_t next_large_time(std::int64_t time) const;
  bool has_large_samples(std::int64_t time) const;
  /// Writes the large outputs that are due. All other samples up to `time` must have been written.
  void write_large_samples(const Simulation& simulation, std::int64_t time);

  void print_header() const { printer_.print_header(); }
  /// Writes the samples of a `SampleBatch`, up to `last_time`. Where there are outputs by the
  /// clock, their batch must follow the others of its time, even if it is empty.
  void write_samples(const Reply& reply, bool is_by_clock, std::int64_t last_time);
  /// Writes the outputs that have no interval. If the simulation has gone past `time`, its states
  /// were frozen then, and the other fields are left out because they are of a later time.
  void write_final(const Simulation& simulation, std::int64_t time);
  /// Adds `time` to each output that has an interval of which it is no multiple.
  void add_final_samples(const Simulation& simulation, std::int64_t time);
  /// Warns of each file that another program has written since this run began, or that will lose
  /// frames. Call it before the final values are written.
  void warn_of_changed_files(const Log& log) const;
  /// Completes the file that several outputs share for the latest time, if it is still open. A run
  /// that resumes a checkpoint of that time would not write it again.
  void commit_shared_files();
  /// Completes each series with the samples that it has so far. One whose write has failed is left
  /// absent.
  void close();

  /// Returns the notes that a checkpoint of `time` must hold for a resumed run to continue these
  /// outputs.
  Notes notes(std::int64_t time) const;
  /// Syncs the journals, so that the samples so far outlast a crash. Another thread may be in
  /// `write_samples` meanwhile.
  void sync() const;

 private:
  struct Output {
    OutputSpec spec;
    FieldInfo field;
    /// Whether the members of an ensemble share the field, so that a sample is repeated for each.
    bool is_shared = false;
    bool is_large = false;
    /// For a large output with an interval of the clock, the latest time at which it was due.
    std::optional<std::int64_t> due_by_clock{};
    /// Whether it has a file for each time, which other outputs write too.
    bool shares_files = false;
    /// The field's number in the printer, if it is printed.
    std::size_t column = 0;
    /// The time of the first sample, which an earlier run may have written.
    std::int64_t first = 0;
    /// The earliest time that is still to be written.
    std::int64_t next = 0;
    /// The time of the latest sample that is in a file, or that this run has written.
    std::optional<std::int64_t> last{};
    /// What the checkpoint says of a series that is continued: its frames, and the time of the
    /// last.
    std::int64_t earlier_frames = 0;
    std::int64_t earlier_last = 0;
    /// Whether only the end of the run can show that its finished file has more frames.
    bool may_shorten_file = false;
    /// For an interval of the clock, the times of the samples that this run has put in a journal.
    std::vector<std::int64_t> times{};
    /// The `OutputNote::checksum` of a series that is continued.
    std::string checksum{};
    /// The version of the file before this run.
    FileVersion original{};
    std::unique_ptr<io::Series> series{};
    std::unique_ptr<io::Journal> journal{};
    bool has_failed = false;
  };

  io::Output file_of(const Output& output, std::int64_t time) const;
  void continue_from(const Checkpoint& checkpoint, const RunOptions& options, const Log& log);
  void keep_fields_of_inputs(const RunOptions& options);
  bool may_get_final_sample(const Output& output, std::int64_t time) const;
  static void skip_to(Output& output, std::int64_t time);
  static std::vector<bool> find_large(const std::vector<OutputSpec>& specs,
                                      const Simulation& simulation,
                                      const std::set<std::string>& shared);
  static bool is_large_and_due(const Output& output, std::int64_t time);
  /// Writes a field's present values, as those of `time`, without bringing them to the host whole.
  void write_in_parts(Output& output, const Simulation& simulation, std::int64_t time);
  void write_to_file(Output& output, const io::Moment& moment, const io::Frame& frame);
  void write_final(Output& output, const Simulation& simulation, std::int64_t time);
  void write(Output& output, const io::Moment& moment, const Sample& sample);
  void add_printed_fields();
  OutputNote note_on(const Output& output, std::int64_t time) const;
  /// Returns the moment of a time that the simulation has reached.
  io::Moment moment_at(const Simulation& simulation, std::int64_t time) const;
  io::Saver& saver_of_time(std::int64_t time);
  /// Prints the rows, and completes the shared files, of all times before this one.
  void complete_before(std::int64_t time);

  const std::shared_ptr<io::RunInfo> run_;
  const Clock* clock_;
  std::vector<bool> is_large_;
  Sampler sampler_;
  Precision precision_;
  Durability durability_;
  io::Saver saver_{durability_};
  /// The files of one time that several outputs share, and that time.
  std::unique_ptr<io::Saver> saver_of_time_;
  std::int64_t saver_time_ = 0;
  bool has_until_;
  std::vector<Output> outputs_;
  /// The series of earlier runs that this one leaves as they are.
  std::vector<OutputNote> left_out_;
  CsvPrinter printer_;
  /// The printer's number for the clock, if that is printed without being an output.
  std::optional<std::size_t> clock_column_;
};

}  // namespace pinion::runner
