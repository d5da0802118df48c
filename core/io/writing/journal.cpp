#include "core/io/writing/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "core/fields/encoding.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/writing/finished_series.hpp"
#include "core/io/writing/timeline.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

fs::path journal_path(const Output& output) {
  const fs::path& path = output.destination.path;
  std::string dataset = holds_several_fields(output.destination.format) ? output.dataset() : "";
  std::ranges::replace(dataset, '/', '.');
  return path.parent_path() / fmt::format(".{}{}.journal", path.filename().string(), dataset);
}

/// The file of moments starts with the number of the clock's values in each.
std::int64_t offset_of_moment(std::int64_t frame, std::int64_t clock_values) {
  return 8 + frame * Timeline::encoded_bytes(clock_values);
}

}  // namespace

Journal::Journal(Output output, std::int64_t frames, const std::string& checksum,
                 std::int64_t first)
    : output_(std::move(output)),
      frame_bytes_(static_cast<std::int64_t>(encoded_bytes(type_, output_.frame_encoding()))),
      first_(first),
      path_(journal_path(output_)),
      moments_path_(fs::path(path_).replace_extension(".moments")),
      file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  check(file_.is_open());
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    reject("cannot write {}: another run is writing it", output_.destination.path.string());
  const bool has_frames =
      frames > 0 && is_of_this_series() && ::lseek(file_.get(), 0, SEEK_END) >= offset_of(frames);
  try {
    if (has_frames) {
      frames_ = frames;
    } else {
      copy_from_finished_file(frames);
    }
    if (!checksum.empty() && checksum != checksum_of(frames - 1))
      reject("its frames are not those of the run that wrote the checkpoint");
    if (has_frames) recover_moments();
  } catch (const InputError& error) {
    if (!has_frames) discard();
    refuse_to_continue(frames, error.what());
  } catch (...) {
    if (!has_frames) discard();
    throw;
  }
  check(::ftruncate(file_.get(), offset_of(frames_)) == 0);
  check(::ftruncate(moments_.get(), offset_of_moment(frames_, clock_values_)) == 0);
  sync_folder_of(path_);
}

Journal::~Journal() {
  if (frames_ == 0) discard();
}

bool Journal::is_left_for(const Output& output) { return fs::exists(journal_path(output)); }

bool Journal::finished_file_has(const Output& output, std::int64_t frame) {
  return writing::has_finished_frame(output, frame);
}

std::string Journal::checksum_of(std::int64_t frame) const {
  const Format format = output_.destination.format;
  if (frame < 0 || frame >= frames_ || format == Format::video || format == Format::csv) return {};
  // The middle of a large frame is enough to tell runs apart.
  std::string bytes(std::min<std::int64_t>(frame_bytes_, 1 << 20), '\0');
  const std::int64_t start = offset_of(frame) + (frame_bytes_ - std::ssize(bytes)) / 2;
  check(::pread(file_.get(), bytes.data(), bytes.size(), start) == std::ssize(bytes));
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

bool Journal::is_of_this_series() const {
  try {
    const NpyLayout layout = parse_npy_header(InputStream(path_).take(header().size()));
    return !layout.shape.empty() &&
           layout.shape == joined({layout.shape[0]}, type_.array_shape()) &&
           layout.type == npy_type(type_, output_.frame_encoding());
  } catch (const InputError&) {
    return false;
  }
}

void Journal::copy_from_finished_file(std::int64_t frames) {
  check(::ftruncate(file_.get(), 0) == 0);
  write_at(file_, 0, header());
  open_moments();
  write_at(moments_, 0, Timeline::encoded({clock_values_}, 0));
  if (frames == 0) return;
  const auto copy = [&](const Frame& frame, const std::optional<Moment>& moment) {
    if (moment && output_.every) {
      const std::int64_t step = assumed_moment(frames_).step;
      // A run that ended early may have added a last frame between two multiples.
      if (moment->step > step || (moment->step < step && frames_ + 1 < frames))
        reject("it has step {} where step {} should be", moment->step, step);
    }
    append(frame, moment ? *moment : assumed_moment(frames_));
  };
  writing::read_finished_series(output_, frames, copy);
}

void Journal::refuse_to_continue(std::int64_t frames, std::string_view cause) const {
  reject("cannot continue {} after its {}: {}; move it away to start a new one",
         writing::finished_name(output_), counted(frames, "frame"), cause);
}

std::string Journal::header() const {
  return npy_header(joined({frames_}, type_.array_shape()),
                    npy_type(type_, output_.frame_encoding()));
}

std::int64_t Journal::offset_of(std::int64_t frame) const {
  return std::ssize(header()) + frame * frame_bytes_;
}

void Journal::open_moments() {
  moments_.reset(::open(moments_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  check(moments_.is_open());
}

/// An earlier release kept no moments, and the model may have gained or lost its clock since.
void Journal::recover_moments() {
  open_moments();
  const std::int64_t bytes = ::lseek(moments_.get(), 0, SEEK_END);
  std::int64_t values = -1;
  const bool is_readable =
      ::pread(moments_.get(), &values, 8, 0) == 8 && values >= 0 && values < bytes;
  const std::int64_t known = is_readable ? (bytes - 8) / Timeline::encoded_bytes(values) : 0;
  if (known >= frames_ && values == clock_values_) return;
  Timeline moments(output_);
  for (std::int64_t frame = 0; frame < frames_; ++frame)
    moments.append(frame < known ? read_moment(frame, values) : assumed_moment(frame));
  check(::ftruncate(moments_.get(), 0) == 0);
  write_at(moments_, 0, Timeline::encoded({clock_values_}, 0));
  for (std::int64_t frame = 0; frame < frames_; ++frame) write_moment(frame, moments.at(frame));
}

/// Returns the moment of a frame for which none is recorded. Its clock is unknown.
Moment Journal::assumed_moment(std::int64_t frame) const {
  const Format format = output_.destination.format;
  if (!output_.every && format != Format::npy && format != Format::video)
    reject("the steps of its frames are not recorded");
  return {first_ + frame * output_.every.value_or(1)};
}

Moment Journal::read_moment(std::int64_t frame, std::int64_t clock_values) const {
  std::string bytes(Timeline::encoded_bytes(clock_values), '\0');
  check(::pread(moments_.get(), bytes.data(), bytes.size(),
                offset_of_moment(frame, clock_values)) == std::ssize(bytes));
  return Timeline::decoded(bytes);
}

void Journal::write_moment(std::int64_t frame, const Moment& moment) const {
  write_at(moments_, offset_of_moment(frame, clock_values_),
           Timeline::encoded(moment, clock_values_));
}

void Journal::append(const Frame& frame, const Moment& moment) {
  write_moment(frames_, moment);
  std::int64_t offset = offset_of(frames_);
  frame.bytes.for_each_part([&](auto part) {
    write_at(file_, std::exchange(offset, offset + std::ssize(part)), as_text(part));
  });
  ++frames_;
}

void Journal::sync() const { check(::fsync(moments_.get()) == 0 && ::fsync(file_.get()) == 0); }

void Journal::finish(Saver& saver) {
  const fs::path& target = output_.destination.path;
  const fs::file_status existing = fs::symlink_status(target);
  if (output_.destination.format == Format::npy &&
      (fs::is_regular_file(existing) || !fs::exists(existing))) {
    write_at(file_, 0, header());
    sync();
    check(std::rename(path_.c_str(), target.c_str()) == 0);
    ::unlink(moments_path_.c_str());
    return sync_folder_of(target);
  }
  const std::unique_ptr<Series> series = saver.open(output_);
  const ByteSource all = bytes_of_file(path_);
  std::vector<std::byte> buffer;
  for (std::int64_t frame = 0, offset = offset_of(0); frame < frames_;
       ++frame, offset += frame_bytes_) {
    const ByteSource bytes = frame_bytes_ >= large_bytes ? all.slice(offset, frame_bytes_)
                                                         : all.part(offset, frame_bytes_, buffer);
    series->append({type_, output_.frame_encoding(), bytes}, read_moment(frame, clock_values_));
  }
  series->finish();
}

void Journal::discard() const {
  ::unlink(path_.c_str());
  ::unlink(moments_path_.c_str());
}

void Journal::write_at(const Descriptor& file, std::int64_t offset, std::string_view bytes) const {
  check(::lseek(file.get(), offset, SEEK_SET) == offset && file.write(bytes));
}

void Journal::check(bool has_succeeded) const {
  if (!has_succeeded) fail_to_write(output_.destination.path);
}

bool is_written(const Output& output) {
  return Journal::is_left_for(output) || writing::has_finished_field(output);
}

std::optional<std::int64_t> first_step_in(const Output& output) {
  return writing::first_finished_step(output);
}

}  // namespace pinion::io
