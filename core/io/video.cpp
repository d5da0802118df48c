#include "core/io/video.hpp"

#include <cstdlib>
#include <utility>

#include "core/io/image.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using Words = std::vector<std::string>;

Words ffmpeg(std::initializer_list<Words> parts) {
  Words words{"ffmpeg", "-nostdin", "-loglevel", "error"};
  for (const Words& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

Words encoder_options(const std::filesystem::path& path, const Shape& shape) {
  // Each frame of a GIF gets its own palette, so that ffmpeg need not keep frames in memory.
  if (lowercase(path.extension().string()) == ".gif")
    return {"-filter_complex",
            "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1", "-f", "gif"};
  // The pixel format that all players accept, 4:2:0, needs even sides.
  const bool is_even = shape[0] % 2 == 0 && shape[1] % 2 == 0;
  return {"-c:v", "libx264", "-preset",  "veryfast",
          "-crf", "18",      "-pix_fmt", is_even ? "yuv420p" : "yuv444p",
          "-f",   "mp4"};
}

}  // namespace

// ffmpeg gives each stored frame once, as a PPM image. A playlist may name nothing but files.
VideoReader::VideoReader(const std::filesystem::path& path)
    : decoder_(ffmpeg(
          {{"-protocol_whitelist", "file", "-i", "file:" + path.string()},
           {"-map", "0:v:0", "-vf", "setpts=N/TB", "-r", "1", "-pix_fmt", "rgb24", "-c:v", "ppm"},
           {"-f", "image2pipe", "pipe:1"}})) {
  if (shape_.empty()) reject("it has no frame");
}

/// Reads the next PPM header, and returns the frame's shape, which is empty at the end of the
/// video.
Shape VideoReader::read_header() {
  std::string header;
  for (int lines = 0; lines < 3;) {
    const std::string next = stream_.take(1);
    if (next.empty()) {
      if (const std::string complaint = decoder_.finish(); !complaint.empty())
        reject("{}", complaint);
      return {};
    }
    header += next;
    if (next == "\n") ++lines;
  }
  char* rest = nullptr;
  const std::int64_t columns = std::strtoll(&header[header.find('\n')], &rest, 10);
  const std::int64_t rows = std::strtoll(rest, nullptr, 10);
  check_image_size(rows, columns);
  return {rows, columns, 3};
}

bool VideoReader::read(std::span<std::byte> frame) {
  if (!std::exchange(is_first_, false) && read_header().empty()) return false;
  if (stream_.read(frame) < frame.size()) reject("a frame is cut short; {}", decoder_.finish());
  return true;
}

VideoWriter::VideoWriter(const std::filesystem::path& path, const Shape& shape,
                         double frames_per_second)
    : path_(path),
      encoder_(ffmpeg(
          {{"-f", "rawvideo", "-pix_fmt", "rgb24", "-s", fmt::format("{}x{}", shape[1], shape[0])},
           {"-framerate", fmt::to_string(frames_per_second), "-i", "pipe:0"},
           encoder_options(path, shape),
           {"-y", "file:" + file_.temporary_path().string()}})) {}

void VideoWriter::append(std::string_view rgb) {
  if (!encoder_.send(rgb)) fail(encoder_.finish());
}

AtomicFile& VideoWriter::finish() {
  if (const std::string complaint = encoder_.finish(); !complaint.empty()) fail(complaint);
  return file_;
}

void VideoWriter::fail(const std::string& cause) const {
  throw Error(fmt::format("cannot write {}: {}", path_.string(), cause));
}

}  // namespace pinion::io
