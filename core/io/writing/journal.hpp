#pragma once

#include "core/io/writing/saver.hpp"

namespace pinion::io {

/// Keeps the frames of a series in a hidden file beside the output, which outlasts a crash. It is
/// needed because most formats cannot be cut back to a checkpoint, or read at all if their writer
/// was killed. The journal is a `.npy` file whose number of frames follows from its length, and a
/// second file has their moments. docs/reference/checkpoint-format.md describes both.
class Journal {
 public:
  /// Opens a journal that starts with the first `frames` frames of an earlier run. They come from
  /// that run's journal, or else from its finished output. Throws if neither has so many, or if the
  /// last of them does not have the `checksum`, where that is given. `first` is the step of frame
  /// 0.
  Journal(Output output, std::int64_t frames, const std::string& checksum, std::int64_t first);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  /// Whether a run that did not finish has left a journal for this output.
  static bool is_left_for(const Output& output);

  /// Whether an output's finished file has the frame with this number.
  static bool finished_file_has(const Output& output, std::int64_t frame);

  void append(const Frame& frame, const Moment& moment);
  std::int64_t frames() const { return frames_; }
  /// Returns a checksum by which a resumed run can tell this series from that of another run. It is
  /// empty if there is no such frame, or if the finished file would not give the frame back
  /// exactly.
  std::string checksum_of(std::int64_t frame) const;
  /// Makes the frames so far outlast a loss of power. Another thread may be in `append` meanwhile.
  void sync() const;

  /// Writes the output file from the journal, through `saver`.
  void finish(Saver& saver);
  /// Deletes the journal. Call it once the output file has been committed.
  void discard() const;

 private:
  std::string header() const;
  std::int64_t offset_of(std::int64_t frame) const;
  void copy_from_finished_file(std::int64_t frames);
  [[noreturn]] void refuse_to_continue(std::int64_t frames, std::string_view cause) const;
  bool is_of_this_series() const;

  void open_moments();
  void recover_moments();
  Moment assumed_moment(std::int64_t frame) const;
  Moment read_moment(std::int64_t frame, std::int64_t clock_values) const;
  void write_moment(std::int64_t frame, const Moment& moment) const;

  void write_at(const Descriptor& file, std::int64_t offset, std::string_view bytes) const;
  void check(bool has_succeeded) const;

  Output output_;
  FieldType type_ = output_.frame_type();
  std::int64_t clock_values_ = output_.clock_values();
  std::int64_t frame_bytes_;
  std::int64_t first_;
  std::int64_t frames_ = 0;
  std::filesystem::path path_;
  std::filesystem::path moments_path_;
  Descriptor file_;
  Descriptor moments_;
};

/// Whether an earlier run has left a journal for an output, or a file that has the output's place.
bool is_written(const Output& output);

/// Returns the step of the first frame of a finished series, if its format records that.
std::optional<std::int64_t> first_step_in(const Output& output);

}  // namespace pinion::io
