#include "core/io/reading/stacks.hpp"

#include <algorithm>

#include "core/io/base/input_checks.hpp"
#include "core/io/pictures/video.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Frames of one shape, each of which is decoded whole.
class FrameStack : public Variable {
 public:
  Shape shape() const override { return shape_; }

  Array read(const Box& box) const override {
    check_memory_for(claimed_count(box.counts) * sizeof(double));
    std::optional<Array> values;
    Box place{Shape(shape_.size()), shape_};
    place.counts[0] = 1;
    for (std::int64_t k = box.first[0]; k < box.first[0] + box.counts[0]; ++k) {
      if (k != kept_number_) kept_ = {frame(k), strides_in_c_order(shape_)};
      kept_number_ = k;
      if (!values) values = zeros_like(kept_.values, box.counts);
      place.first[0] = k;
      copy_overlap(kept_, place, *values, box);
    }
    return std::move(*values);
  }

 protected:
  /// Returns a frame in f64.
  virtual Array frame(std::int64_t number) const = 0;

  Shape shape_;

 private:
  mutable Block kept_;
  mutable std::int64_t kept_number_ = -1;
};

class VideoStack final : public FrameStack {
 public:
  explicit VideoStack(std::filesystem::path path) : path_(std::move(path)) {
    VideoReader video(path_);
    shape_ = joined({0}, video.shape());
    skipped_.resize(video.frame_bytes());
    while (video.read(skipped_)) ++shape_[0];
  }

  Origin origin() const override { return Origin::color_image; }

 private:
  /// Decodes the frames before the wanted one too, because seeking by time is not exact.
  Array frame(std::int64_t number) const override {
    if (!video_ || number < next_) {
      video_.emplace(path_);
      next_ = 0;
    }
    while (next_ < number && video_->read(skipped_)) ++next_;
    std::vector<double> colors;
    if (!video_->append_frame_to(colors) || joined({shape_[0]}, video_->shape()) != shape_)
      reject("it has changed since it was opened");
    ++next_;
    return {video_->shape(), std::move(colors)};
  }

  std::filesystem::path path_;
  mutable std::optional<VideoReader> video_;
  mutable std::int64_t next_ = 0;
  mutable std::vector<std::byte> skipped_;
};

class FileStack final : public FrameStack {
 public:
  FileStack(const std::filesystem::path& pattern, FileOpener open_file)
      : files_(list_sequence(pattern)), open_file_(std::move(open_file)) {
    const auto [values, origin] = read_file(0);
    origin_ = origin;
    each_ = values.shape();
    is_complex_ = values.is_complex();
    shape_ = joined({std::ssize(files_)}, each_);
  }

  Origin origin() const override { return origin_; }

 private:
  /// A table of one row or one column loses that axis, as it does when it is loaded alone.
  std::pair<Array, Origin> read_file(std::int64_t number) const {
    return with_context(files_[number].string(), [&] {
      const std::unique_ptr<Variable> file = open_file_(files_[number]);
      const bool is_table = file->origin() == Origin::table;
      const Shape shape = is_table ? squeezed(file->shape()) : file->shape();
      const Origin origin = is_table ? Origin::numbers : file->origin();
      return std::pair(with_shape(std::move(*file).read_all(), shape), origin);
    });
  }

  Array frame(std::int64_t number) const override {
    Array values = read_file(number).first;
    if (values.shape() != each_ || values.is_complex() != is_complex_) {
      reject("{} has the shape {}, but {} has {}, or numbers of another kind", files_[0].string(),
             to_string(each_), files_[number].string(), to_string(values.shape()));
    }
    return in_f64(std::move(values));
  }

  std::vector<std::filesystem::path> files_;
  FileOpener open_file_;
  Shape each_;
  bool is_complex_ = false;
  Origin origin_ = Origin::numbers;
};

}  // namespace

std::unique_ptr<Variable> read_video(const std::filesystem::path& path) {
  VideoReader video(path);
  std::vector<double> values;
  while (video.append_frame_to(values))
    check_memory_for(static_cast<double>(2 * sizeof(double) * values.size()));
  const Shape shape = joined({std::ssize(values) / element_count(video.shape())}, video.shape());
  return std::make_unique<MemoryVariable>(Array(shape, std::move(values)), Origin::color_image);
}

std::unique_ptr<Variable> open_video(const std::filesystem::path& path) {
  return std::make_unique<VideoStack>(path);
}

std::unique_ptr<Variable> open_sequence(const std::filesystem::path& pattern,
                                        FileOpener open_file) {
  return std::make_unique<FileStack>(pattern, std::move(open_file));
}

}  // namespace pinion::io
