#pragma once

#include "core/io/saver.hpp"

namespace pinion::io {

/// The frames of a series so far, in a hidden file beside it that outlasts a crash. Most formats
/// cannot be cut back to a checkpoint, or read at all if their writer was killed. This is a `.npy`
/// file whose length tells its frames.
class Journal {
 public:
  /// It starts with the first `frames` of an earlier run: from that run's journal, or else from the
  /// file that it finished. Throws if neither has so many.
  Journal(Output output, std::int64_t frames);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  /// Whether either of those exists.
  static bool has_predecessor(const Output& output);

  void append(const ConstView& frame);
  /// It may overlap `append`.
  void sync() const;

  /// Writes the real file, through `saver`.
  void finish(Saver& saver, std::int64_t first, std::int64_t every);
  /// For when that file has been committed.
  void discard() const;

 private:
  std::string header() const;
  std::int64_t offset_of(std::int64_t frame) const;
  void take_over(std::int64_t frames);
  bool is_of_this_series() const;
  void write_at(std::int64_t offset, std::string_view bytes) const;
  void check(bool has_succeeded) const;

  Output output_;
  FieldType type_ = output_.frame_type();
  std::int64_t frame_bytes_;
  std::int64_t frames_ = 0;
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace pinion::io
