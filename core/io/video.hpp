// Reads and writes video by running ffmpeg.
#pragma once

#include <filesystem>
#include <pinion/field_type.hpp>
#include <span>

#include "core/io/child_process.hpp"
#include "core/io/input_stream.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

class VideoReader {
 public:
  /// Throws if the file has no picture.
  explicit VideoReader(const std::filesystem::path& path);

  /// The shape of a frame: [rows, columns, 3].
  const Shape& shape() const { return shape_; }

  /// Fills a frame with RGB bytes. Returns false at the end, and throws if the file is damaged.
  bool read(std::span<std::byte> frame);
  void interrupt() { stream_.interrupt(); }

 private:
  Shape read_header();

  ChildProcess decoder_;
  InputStream stream_{decoder_.connection()};
  Shape shape_ = read_header();
  bool is_first_ = true;
};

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
