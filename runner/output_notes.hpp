// The notes by which a checkpoint tells a resumed run what the outputs already hold.
// docs/reference/checkpoint-format.md has their spelling.
#pragma once

#include <map>

#include "runner/options.hpp"

namespace pinion::runner {

using Notes = std::map<std::string, std::string>;

/// What a checkpoint knows about one output that has an interval.
struct OutputNote {
  std::string field;
  std::int64_t every = 1;
  /// The file's name without its folder, and any dataset that was named. It is "-" for no file.
  std::string file;
  /// The time of the first sample.
  std::int64_t first = 0;
  /// If a resumed run has left the output out, the time of the first sample that it lacks.
  std::optional<std::int64_t> lacks{};
  /// The `Journal::checksum_of` its last frame.
  std::string checksum{};
  /// An interval of the clock, which then counts instead of `every`.
  std::optional<double> every_time{};
  /// The number of samples up to the checkpoint's time, and the time of the last.
  std::int64_t frames = 0;
  std::int64_t last = 0;

  bool has_interval_of(const OutputSpec& spec) const {
    return every_time ? every_time == spec.every_time : every == spec.every;
  }
  /// Whether this output and that one are written to the same file, or the same HDF5 dataset.
  bool shares_target_with(const OutputSpec& spec) const;
  bool is_in_one_file() const { return file != "-" && file.find("{step") == std::string::npos; }
  /// Returns the output as the command spells it, such as "u@10=u.npy".
  std::string spelling() const;
};

/// Returns an output's name for `OutputNote::file`.
std::string noted_file(const OutputSpec& spec);

std::vector<OutputNote> read_output_notes(const Checkpoint& checkpoint);
void add_output_note(const OutputNote& note, Notes& notes);

/// Counts the samples from the time `first` up to `time`, at an interval in steps.
std::int64_t frames_between(std::int64_t first, std::int64_t time, std::int64_t every);

}  // namespace pinion::runner
