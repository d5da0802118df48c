#include "core/io/frames.hpp"

#include <algorithm>

#include "core/io/input_stream.hpp"
#include "core/io/npy.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Frames that lie one after another, as the device takes them.
class RawFrames : public FrameReader {
 public:
  RawFrames(const std::string& path, Encoding encoding) : stream_(path), encoding_(encoding) {}

  Encoding encoding() const override { return encoding_; }
  bool read(const View& frame) override { return fill(frame.bytes()); }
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
    if (!is_npy(head)) reject("it is no .npy file");
    head += stream_.take(std::max(npy_header_bytes(head), head.size()) - head.size());
    layout_ = parse_npy_header(head);
    const Shape each = type.array_shape();
    if (layout_.shape.empty() || layout_.shape != joined({layout_.shape[0]}, each)) {
      reject("a {} takes an array of shape [frames{}{}], but this one has {}", to_string(type),
             each.empty() ? "" : ", ", fmt::join(each, ", "), to_string(layout_.shape));
    }
    if (layout_.is_complex() && type.element != Element::complex)
      reject("a {} takes real numbers, but these are complex", to_string(type));
    if (const auto size = stream_.file_size()) layout_.expect_data(*size - head.size());
    if (layout_.fortran_order)
      whole_ = decode_npy_data(layout_, stream_.take(layout_.data_bytes()));
    left_ = layout_.shape[0];
    layout_.shape = each;

    const std::string direct = type.element == Element::complex ? "<c8" : "<f4";
    is_bytes_ = layout_.type.ends_with("u1") && type.element != Element::complex;
    if (is_bytes_) encoding_ = Encoding::bytes;
    if (layout_.type == direct) encoding_ = Encoding::f32;
  }

  bool read(const View& frame) override {
    if (left_ == 0) return false;
    --left_;
    if (whole_) return copy_from_whole(frame);
    const bool is_direct = encoding_ != Encoding::automatic;
    std::string bytes(is_direct ? 0 : layout_.data_bytes(), '\0');
    if (!fill(is_direct ? frame.bytes() : std::as_writable_bytes(std::span(bytes))))
      reject("its header promised more");
    if (!is_direct) frame.assign(decode_npy_data(layout_, bytes));
    return true;
  }

 private:
  bool copy_from_whole(const View& frame) const {
    Array part = Array::zeros(layout_.shape, Precision::f64, frame.type().element);
    const std::size_t first = whole_->size() - (left_ + 1) * part.size();
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (is_bytes_) frame.bytes()[i] = static_cast<std::byte>((*whole_)[first + i]);
      part.set(i, whole_->complex_at(first + i));
    }
    if (!is_bytes_) frame.assign(part);
    return true;
  }

  /// Of one frame.
  NpyLayout layout_;
  std::int64_t left_ = 0;
  bool is_bytes_ = false;
  /// In Fortran order each frame is spread over all of the file, which is then held.
  std::optional<Array> whole_;
};

}  // namespace

std::unique_ptr<FrameReader> open_frames(const std::string& source, const FieldType& type) {
  if (source != "-") return std::make_unique<NpyFrames>(source, type);
  return std::make_unique<RawFrames>(
      source, type.element == Element::color ? Encoding::scaled_bytes : Encoding::f32);
}

}  // namespace pinion::io
