// Reads and writes video by running ffmpeg.
#pragma once

#include <filesystem>
#include <pinion/field_type.hpp>
#include <span>

#include "core/io/base/child_process.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

class VideoReader {
 public:
  /// Throws if the file has no picture.
  explicit VideoReader(const std::filesystem::path& path);

  /// The shape of a frame: [rows, columns, 3].
  const Shape& shape() const { return shape_; }

  /// Whether `read` gives three bytes a pixel. A video of more bits has another layout.
  bool has_rgb_bytes() const {
    return frame_bytes() == static_cast<std::size_t>(element_count(shape_));
  }
  std::size_t frame_bytes() const { return shape_[0] * shape_[1] * channels_ * sample_bytes_; }

  // These two take the next frame. They return false at the end, and throw if the file is damaged.
  bool read(std::span<std::byte> frame);
  /// Adds the frame's RGB values, scaled to [0, 1].
  bool append_frame_to(std::vector<double>& values);
  void interrupt() { stream_.interrupt(); }

 private:
  /// Reads the next frame's header, and returns false at the end of the video.
  bool read_header();

  ChildProcess decoder_;
  InputStream stream_{decoder_.connection()};
  Shape shape_;
  std::size_t channels_ = 3;
  std::size_t sample_bytes_ = 1;
  bool is_first_ = true;
};

/// Throws an InputError if ffmpeg is missing, or if it cannot write this file at this rate.
void check_video_output(const std::filesystem::path& path, double frames_per_second);

/// Writes an MP4 or a GIF file, according to the path's extension.
class VideoWriter {
 public:
  VideoWriter(const std::filesystem::path& path, const Shape& shape, double frames_per_second);

  void append(std::string_view rgb);
  /// Waits for ffmpeg to finish, and returns the file for the caller to commit.
  AtomicFile& finish();

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::filesystem::path path_;
  AtomicFile file_{path_};
  ChildProcess encoder_;
};

}  // namespace pinion::io
