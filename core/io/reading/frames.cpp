#include "core/io/reading/frames.hpp"

#include <algorithm>

#include "core/fields/encoding.hpp"
#include "core/io/base/input_checks.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/pictures/video.hpp"
#include "core/io/reading/opening.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/reading/variable_frames.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Reads frames that are stored one after another, in an encoding that the device takes directly.
class RawFrames : public FrameReader {
 public:
  RawFrames(const std::string& path, Encoding encoding) : stream_(path), encoding_(encoding) {}

  Encoding encoding() const override { return encoding_; }
  bool read(const View& frame) override { return fill(frame.bytes()); }
  void skip(std::int64_t /*frames*/) override {}
  void interrupt() override { stream_.interrupt(); }

 protected:
  bool fill(std::span<std::byte> bytes) {
    const std::size_t count = stream_.read(bytes);
    if (count > 0 && count < bytes.size())
      reject("the next is cut short, at {} of {} bytes", count, bytes.size());
    return count > 0;
  }

  InputStream stream_;
  Encoding encoding_;
};

class NpyFrames final : public RawFrames {
 public:
  NpyFrames(const std::string& path, const FieldType& type) : RawFrames(path, Encoding::automatic) {
    std::string head = stream_.take(npy_prefix_bytes);
    if (!is_npy(head)) reject("a pipe must carry a .npy file");
    head += stream_.take(std::max(npy_header_bytes(head), head.size()) - head.size());
    layout_ = parse_npy_header(head);
    expect_stack(layout_.shape, type);
    if (layout_.is_complex() && type.element != Element::complex)
      reject("a {} takes real numbers, but these are complex", to_string(type));
    if (const auto size = stream_.file_size()) layout_.expect_data(*size - head.size());
    left_ = layout_.shape[0];
    if (layout_.is_bytes() && type.element != Element::complex) encoding_ = Encoding::bytes;
    if (layout_.type == npy_type(type, Encoding::f32)) encoding_ = Encoding::f32;
    if (!layout_.fortran_order) layout_.shape = type.array_shape();
  }

  /// Loads the whole of a pipe in Fortran order, where each frame is spread over all of the data.
  std::unique_ptr<Variable> read_all_if_fortran_order() {
    if (!layout_.fortran_order) return nullptr;
    check_memory_for(static_cast<double>(layout_.data_bytes()));
    return std::make_unique<MemoryVariable>(
        decode_npy_data(layout_, stream_.take(layout_.data_bytes())),
        layout_.is_bytes() ? Origin::bytes : Origin::numbers);
  }

  bool read(const View& frame) override {
    if (left_ == 0) return false;
    --left_;
    const bool is_direct = encoding_ != Encoding::automatic;
    std::string bytes(is_direct ? 0 : layout_.data_bytes(), '\0');
    if (!fill(is_direct ? frame.bytes() : std::as_writable_bytes(std::span(bytes))))
      reject("its header promised more");
    if (!is_direct) frame.assign(decode_npy_data(layout_, bytes));
    return true;
  }

  void skip(std::int64_t frames) override {
    frames = std::min(frames, left_);
    stream_.skip(frames * layout_.data_bytes());
    left_ -= frames;
  }

 private:
  /// The layout of one frame, or of the whole file if that is in Fortran order.
  NpyLayout layout_;
  std::int64_t left_ = 0;
};

/// Reads frames from a function that returns any frame by its number.
class NumberedFrames final : public FrameReader {
 public:
  /// Reads the first frame at once, to refuse a source that does not fit its sensor.
  explicit NumberedFrames(FrameSet frames) : frames_(std::move(frames)) { frames_.get(0); }

  Encoding encoding() const override { return Encoding::automatic; }

  bool read(const View& frame) override {
    if (next_ >= frames_.count) return false;
    frame.assign(frames_.get(next_++));
    return true;
  }

  void skip(std::int64_t frames) override { next_ += frames; }
  void interrupt() override {}

 private:
  FrameSet frames_;
  std::int64_t next_ = 0;
};

class VideoFrames final : public FrameReader {
 public:
  VideoFrames(const std::filesystem::path& path, const FieldType& type)
      : video_(path),
        is_direct_(type.array_shape() == video_.shape() && type.element != Element::complex &&
                   video_.has_rgb_bytes()) {
    if (type.array_shape() == video_.shape() || joined(type.array_shape(), {3}) == video_.shape())
      return;
    reject("the sensor is a {}, of shape {}, but the video's frames have {}", to_string(type),
           to_string(type.array_shape()), to_string(video_.shape()));
  }

  Encoding encoding() const override {
    return is_direct_ ? Encoding::scaled_bytes : Encoding::automatic;
  }

  bool read(const View& frame) override {
    if (is_direct_) return video_.read(frame.bytes());
    std::vector<double> colors;
    if (!video_.append_frame_to(colors)) return false;
    frame.assign(
        frame_for({{video_.shape(), std::move(colors)}, Origin::color_image}, frame.type()));
    return true;
  }

  /// Decodes the skipped frames, because seeking in a video by time is not exact.
  void skip(std::int64_t frames) override {
    std::vector<std::byte> unused(video_.frame_bytes());
    while (frames-- > 0 && video_.read(unused)) {
    }
  }

  void interrupt() override { video_.interrupt(); }

 private:
  VideoReader video_;
  bool is_direct_;
};

FrameSet frames_in_files(const std::vector<std::filesystem::path>& files, const FieldType& type) {
  return {std::ssize(files), [=](std::int64_t frame) {
            return with_context(files[frame].string(),
                                [&] { return frame_for(load(Source(files[frame]), &type), type); });
          }};
}

}  // namespace

std::unique_ptr<FrameReader> open_frames(const std::string& name, const FieldType& type) {
  if (name == "-")
    return std::make_unique<RawFrames>(
        name, type.element == Element::color ? Encoding::scaled_bytes : Encoding::f32);
  const Source source(name);
  if (source.part.empty()) {
    if (source.kind == Source::video) return std::make_unique<VideoFrames>(source.path, type);
    if (source.kind == Source::sequence)
      return std::make_unique<NumberedFrames>(frames_in_files(list_sequence(source.path), type));
  }
  if (std::filesystem::is_fifo(source.path)) {
    auto frames = std::make_unique<NpyFrames>(source.path, type);
    std::unique_ptr<Variable> whole = frames->read_all_if_fortran_order();
    if (!whole) return frames;
    return std::make_unique<NumberedFrames>(frames_in(std::move(whole), type));
  }
  std::unique_ptr<Variable> variable = open_variable(source, {&type, true});
  if (source.kind == Source::npy && source.part.empty() && !variable->is_column_major() &&
      variable->shape().size() == type.array_shape().size() + 1)
    return std::make_unique<NpyFrames>(source.path, type);
  return std::make_unique<NumberedFrames>(
      frames_in(std::move(variable), type, source.kind == Source::tiff));
}

}  // namespace pinion::io
