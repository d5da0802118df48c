#include "core/io/pictures/video.hpp"

#include <cstdlib>
#include <utility>

#include "core/io/pictures/image.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using Words = std::vector<std::string>;

Words ffmpeg(std::initializer_list<Words> parts) {
  Words words{"ffmpeg", "-nostdin", "-loglevel", "error"};
  for (const Words& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

/// Returns whether a text that ffmpeg prints about itself has this word in it.
bool ffmpeg_lists(const Words& question, const std::string& word) {
  const ChildProcess program(ffmpeg({question}));
  return InputStream(program.connection()).take(1 << 24).find(word) != std::string::npos;
}

bool is_gif(const std::filesystem::path& path) {
  return lowercase(path.extension().string()) == ".gif";
}

/// H.264 is optional in ffmpeg. MPEG-4 Part 2 makes larger files, which fewer players show.
std::string mp4_encoder() {
  for (const char* encoder : {"libx264", "mpeg4"}) {
    if (ffmpeg_lists({"-encoders"}, fmt::format(" {} ", encoder))) return encoder;
  }
  reject("this ffmpeg has neither of the encoders libx264 and mpeg4; save a GIF or PNG files");
}

Words encoder_options(const std::filesystem::path& path, const Shape& shape) {
  // Each frame of a GIF gets its own palette, so that ffmpeg need not keep frames in memory.
  if (is_gif(path))
    return {"-filter_complex",
            "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1", "-f", "gif"};
  // The colours are sRGB, in the matrix of BT.601. Without tags, players guess from the size.
  Words options{"-vf",          "setparams=color_primaries=bt709:color_trc=iec61966-2-1",
                "-colorspace",  "smpte170m",
                "-color_range", "tv",
                "-movflags",    "write_colr",
                "-f",           "mp4"};
  // The pixel format that all players accept, 4:2:0, needs even sides in H.264.
  const bool is_even = shape[0] % 2 == 0 && shape[1] % 2 == 0;
  const Words encoder = mp4_encoder() == "libx264"
                            ? Words{"-c:v", "libx264", "-preset",  "veryfast",
                                    "-crf", "18",      "-pix_fmt", is_even ? "yuv420p" : "yuv444p"}
                            : Words{"-c:v", "mpeg4", "-q:v", "2", "-pix_fmt", "yuv420p"};
  options.insert(options.end(), encoder.begin(), encoder.end());
  return options;
}

/// ffmpeg gives each stored frame once, whatever its time, as a PAM image with enough bits. Grey of
/// 16 bits stays grey, because its conversion to RGB would round.
Words decoder_command(const std::filesystem::path& path) {
  // Before release 5.1, the option has another name.
  const char* timing = ffmpeg_lists({"-h", "long"}, "-fps_mode") ? "-fps_mode" : "-vsync";
  // An AVI file that is cut short has only a corrupt packet to show for it. In other formats, such
  // packets also mark harmless joins.
  const Words strictness =
      lowercase(path.extension().string()) == ".avi" ? Words{"-xerror"} : Words{};
  // A playlist may name nothing but files.
  return ffmpeg(
      {strictness,
       {"-protocol_whitelist", "file", "-i", "file:" + path.string(), "-map", "0:V:0"},
       {timing, "passthrough", "-bsf:v", "setts=ts=N"},
       {"-vf", "format=rgb24|rgb48be|gray16be", "-c:v", "pam", "-f", "image2pipe", "pipe:1"}});
}

}  // namespace

VideoReader::VideoReader(const std::filesystem::path& path) : decoder_(decoder_command(path)) {
  if (!read_header()) reject("it has no frame");
}

bool VideoReader::read_header() {
  std::string header;
  while (!header.ends_with("ENDHDR\n")) {
    const std::string next = stream_.take(1);
    if (next.empty()) {
      if (const std::string complaint = decoder_.finish(); !complaint.empty())
        reject("{}", complaint);
      return false;
    }
    header += next;
  }
  const auto number_after = [&](std::string_view key) {
    return std::strtoll(header.substr(header.find(key) + key.size()).c_str(), nullptr, 10);
  };
  // Later frames are converted to the size and the format of the first.
  if (!shape_.empty()) return true;
  shape_ = {number_after("HEIGHT"), number_after("WIDTH"), 3};
  check_image_size(shape_[0], shape_[1]);
  channels_ = number_after("DEPTH");
  sample_bytes_ = number_after("MAXVAL") > 255 ? 2 : 1;
  return true;
}

bool VideoReader::read(std::span<std::byte> frame) {
  if (!std::exchange(is_first_, false) && !read_header()) return false;
  if (stream_.read(frame) < frame.size()) reject("a frame is cut short; {}", decoder_.finish());
  return true;
}

bool VideoReader::append_frame_to(std::vector<double>& values) {
  std::vector<std::uint8_t> bytes(frame_bytes());
  if (!read(std::as_writable_bytes(std::span(bytes)))) return false;
  for (std::size_t at = 0; at < bytes.size(); at += sample_bytes_) {
    const double level =
        sample_bytes_ == 1 ? bytes[at] / 255.0 : (256 * bytes[at] + bytes[at + 1]) / 65535.0;
    for (std::size_t copy = 0; copy < 3 / channels_; ++copy) values.push_back(level);
  }
  return true;
}

void check_video_output(const std::filesystem::path& path, double frames_per_second) {
  if (!is_gif(path)) {
    mp4_encoder();
    return;
  }
  // Players show a frame for 0.1 s if its delay is under 0.02 s.
  constexpr double fastest_gif = 50;
  if (frames_per_second > fastest_gif) {
    reject("a GIF plays at most {} frames a second, and not {}; lower the rate, or save an MP4",
           fastest_gif, frames_per_second);
  }
  if (!ffmpeg_lists({"-encoders"}, " gif ")) reject("this ffmpeg has no encoder for GIF");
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
