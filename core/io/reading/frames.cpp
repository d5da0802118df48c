#include "core/io/reading/frames.hpp"

#include <algorithm>
#include <functional>

#include "core/fields/encoding.hpp"
#include "core/io/base/input_checks.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/pictures/video.hpp"
#include "core/io/reading/loading.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/variables/hdf5_variable.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

void expect_stack(const Shape& shape, const FieldType& type) {
  const Shape each = type.array_shape();
  if (!shape.empty() && shape == joined({shape[0]}, each)) return;
  reject("a {} takes an array of shape [frames{}{}], but this one has {}", to_string(type),
         each.empty() ? "" : ", ", fmt::join(each, ", "), to_string(shape));
}

/// Fits loaded values to a sensor. A scalar sensor gets the brightness of a colour picture.
Array frame_for(Loaded loaded, const FieldType& type) {
  const bool wants_grey = loaded.origin == Origin::color_image &&
                          loaded.values.shape() == joined(type.shape, {3}) && type.tensor.empty();
  Array values = wants_grey ? luminance_of(loaded.values) : fitted(std::move(loaded), type);
  expect_array("the sensor", type, values);
  return values;
}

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

  /// Loads the whole of a file in Fortran order, where each frame is spread over all of the file.
  std::optional<Loaded> read_all_if_fortran_order() {
    if (!layout_.fortran_order) return std::nullopt;
    check_memory_for(static_cast<double>(layout_.data_bytes()));
    return Loaded{decode_npy_data(layout_, stream_.take(layout_.data_bytes())),
                  layout_.is_bytes() ? Origin::bytes : Origin::numbers};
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
  NumberedFrames(std::int64_t count, std::function<Array(std::int64_t)> get)
      : count_(count), get_(std::move(get)) {
    get_(0);
  }

  Encoding encoding() const override { return Encoding::automatic; }

  bool read(const View& frame) override {
    if (next_ >= count_) return false;
    frame.assign(get_(next_++));
    return true;
  }

  void skip(std::int64_t frames) override { next_ += frames; }
  void interrupt() override {}

 private:
  std::int64_t count_;
  std::function<Array(std::int64_t)> get_;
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

/// Refuses a table whose first column, `step`, shows that a row is missing or repeated. The last
/// interval may be shorter, because a series that `until` ended has its final time too.
void check_steps(const Array& table) {
  const auto step_of = [&](std::int64_t row) {
    return table.complex_at(row * table.shape()[1]).real();
  };
  for (std::int64_t row = 1; row < table.shape()[0]; ++row) {
    const double interval = step_of(row) - step_of(row - 1);
    const double usual = step_of(1) - step_of(0);
    const bool is_last = row + 1 == table.shape()[0];
    if (interval > 0 && (interval == usual || (is_last && interval < usual))) continue;
    reject("its steps are not evenly spaced, since {} follows {}, so a row is missing or repeated",
           step_of(row), step_of(row - 1));
  }
}

/// A table has a row for each frame, perhaps after the column `step` that `--print` writes.
std::unique_ptr<FrameReader> frames_in(Loaded loaded, const FieldType& type) {
  const Shape shape = loaded.values.shape();
  const std::int64_t count = element_count(type.array_shape());
  std::int64_t first = 0;
  if (!loaded.missing_row.empty()) reject("{}", loaded.missing_row);
  if (loaded.origin != Origin::table) {
    expect_stack(shape, type);
  } else if (shape[1] == count + 1 && !loaded.names.empty() && loaded.names[0] == "step") {
    first = 1;
    check_steps(loaded.values);
  } else if (shape[1] != count) {
    reject(
        "a {} takes a table of shape [frames, {}], but this one has {}; FILE:COLUMN reads one "
        "column{}",
        to_string(type), count, to_string(shape),
        shape[1] == 2 * count ? ", and a first line sep=; makes commas decimal marks" : "");
  }
  const auto whole = std::make_shared<const Loaded>(std::move(loaded));
  return std::make_unique<NumberedFrames>(shape[0], [=](std::int64_t frame) {
    const Array& all = whole->values;
    Array part = Array::zeros(type.array_shape(), all.precision(),
                              all.is_complex() ? Element::complex : Element::real);
    const std::size_t element_bytes = all.bytes().size() / all.size();
    std::ranges::copy(
        all.bytes().subspan((frame * (first + count) + first) * element_bytes, part.bytes().size()),
        part.bytes().begin());
    return frame_for(
        {std::move(part), whole->origin == Origin::bytes ? Origin::bytes : Origin::numbers}, type);
  });
}

std::unique_ptr<FrameReader> frames_in_hdf5(const Source& source, const FieldType& type) {
  const std::shared_ptr<const Variable> variable = open_hdf5(source.path, source.part);
  Shape shape = variable->shape();
  const bool is_matlab_vector =
      variable->is_column_major() && shape.size() == 2 && std::ranges::count(shape, 1) > 0;
  const bool is_flattened = is_matlab_vector && type.array_shape().empty();
  if (is_flattened) shape = {element_count(shape)};
  expect_stack(shape, type);
  const Origin origin = variable->origin();
  const Box all{Shape(variable->shape().size()), variable->shape()};
  if (is_flattened) return frames_in({with_shape(variable->read(all), shape), origin}, type);
  if (variable->is_column_major()) return frames_in({variable->read(all), origin}, type);
  return std::make_unique<NumberedFrames>(shape[0], [=](std::int64_t frame) {
    Box box = all;
    box.first[0] = frame;
    box.counts[0] = 1;
    return frame_for({with_shape(variable->read(box), type.array_shape()), origin}, type);
  });
}

std::unique_ptr<FrameReader> frames_in_files(const std::vector<std::filesystem::path>& files,
                                             const FieldType& type) {
  return std::make_unique<NumberedFrames>(std::ssize(files), [=](std::int64_t frame) {
    return with_context(files[frame].string(),
                        [&] { return frame_for(load(Source(files[frame])), type); });
  });
}

}  // namespace

std::unique_ptr<FrameReader> open_frames(const std::string& name, const FieldType& type) {
  if (name == "-")
    return std::make_unique<RawFrames>(
        name, type.element == Element::color ? Encoding::scaled_bytes : Encoding::f32);
  const Source source(name);
  if (source.kind == Source::video) return std::make_unique<VideoFrames>(source.path, type);
  if (source.kind == Source::hdf5) return frames_in_hdf5(source, type);
  if (source.kind == Source::sequence) return frames_in_files(list_sequence(source.path), type);
  if ((source.kind == Source::npy && source.part.empty()) ||
      std::filesystem::is_fifo(source.path)) {
    auto frames = std::make_unique<NpyFrames>(source.path, type);
    if (std::optional<Loaded> whole = frames->read_all_if_fortran_order())
      return frames_in(std::move(*whole), type);
    return frames;
  }
  Loaded loaded = load(source);
  if (loaded.origin >= Origin::grey_image) return frames_in_files({source.path}, type);
  return frames_in(std::move(loaded), type);
}

}  // namespace pinion::io
