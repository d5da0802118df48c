#include "core/io/writing/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "core/fields/encoding.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/reading/frames.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

fs::path journal_path(const Output& output) {
  const fs::path& path = output.destination.path;
  std::string dataset = output.destination.format == Format::hdf5 ? output.dataset() : "";
  std::ranges::replace(dataset, '/', '.');
  return path.parent_path() / fmt::format(".{}{}.journal", path.filename().string(), dataset);
}

std::string finished_name(const Output& output) {
  const Destination& file = output.destination;
  return file.path.string() + (file.format == Format::hdf5 ? ':' + output.dataset() : "");
}

}  // namespace

Journal::Journal(Output output, std::int64_t frames, const std::string& checksum,
                 std::int64_t first)
    : output_(std::move(output)),
      frame_bytes_(static_cast<std::int64_t>(encoded_bytes(type_, output_.frame_encoding()))),
      path_(journal_path(output_)),
      file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)),
      first_(first) {
  check(file_.is_open());
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    reject("cannot write {}: another run is writing it", output_.destination.path.string());
  const bool has_frames =
      frames > 0 && is_of_this_series() && ::lseek(file_.get(), 0, SEEK_END) >= offset_of(frames);
  if (has_frames) {
    frames_ = frames;
  } else {
    copy_from_finished_file(frames);
  }
  if (!checksum.empty() && checksum != checksum_of(frames - 1)) {
    if (!has_frames) discard();
    refuse_to_continue(frames, "its frames are not those of the run that wrote the checkpoint");
  }
  check(::ftruncate(file_.get(), offset_of(frames_)) == 0);
  sync_folder_of(path_);
}

Journal::~Journal() {
  if (frames_ == 0) discard();
}

bool Journal::is_left_for(const Output& output) { return fs::exists(journal_path(output)); }

bool Journal::finished_file_has(const Output& output, std::int64_t frame) {
  try {
    const FieldType type = output.frame_type();
    const std::unique_ptr<FrameReader> reader = open_frames(finished_name(output), type);
    const Encoding encoding =
        reader->encoding() == Encoding::automatic ? output.frame_encoding() : reader->encoding();
    std::vector<std::byte> bytes(encoded_bytes(type, encoding));
    reader->skip(frame);
    return reader->read({type, encoding, bytes.data()});
  } catch (const InputError&) {
    return false;
  }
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
  write_at(0, header());
  if (frames == 0) return;
  try {
    const std::unique_ptr<FrameReader> reader = open_frames(finished_name(output_), type_);
    const Encoding encoding = output_.frame_encoding();
    if (reader->encoding() != Encoding::automatic && reader->encoding() != encoding)
      reject("it holds another kind of number");
    std::vector<std::byte> bytes(frame_bytes_);
    const View frame(type_, encoding, bytes.data());
    while (frames_ < frames) {
      if (!reader->read(frame)) reject("it has only {}", counted(frames_, "frame"));
      write_at(offset_of(frames_++), as_text(frame.bytes()));
    }
  } catch (const InputError& error) {
    discard();
    refuse_to_continue(frames, error.what());
  }
}

void Journal::refuse_to_continue(std::int64_t frames, std::string_view cause) const {
  reject("cannot continue {} after its {}: {}; move it away to start a new one",
         finished_name(output_), counted(frames, "frame"), cause);
}

std::string Journal::header() const {
  return npy_header(joined({frames_}, type_.array_shape()),
                    npy_type(type_, output_.frame_encoding()));
}

std::int64_t Journal::offset_of(std::int64_t frame) const {
  return std::ssize(header()) + frame * frame_bytes_;
}

void Journal::append(const ConstView& frame, const Moment& moment) {
  last_ = moment.step;
  write_at(offset_of(frames_), as_text(frame.bytes()));
  ++frames_;
}

void Journal::sync() const { check(::fsync(file_.get()) == 0); }

void Journal::finish(Saver& saver) {
  const fs::path& target = output_.destination.path;
  const fs::file_status existing = fs::symlink_status(target);
  if (output_.destination.format == Format::npy &&
      (fs::is_regular_file(existing) || !fs::exists(existing))) {
    write_at(0, header());
    sync();
    check(std::rename(path_.c_str(), target.c_str()) == 0);
    return sync_folder_of(target);
  }
  const std::unique_ptr<Series> series = saver.open(output_);
  InputStream stream(path_);
  stream.take(header().size());
  std::vector<std::byte> bytes(frame_bytes_);
  for (std::int64_t frame = 0; frame < frames_; ++frame) {
    check(stream.read(bytes) == bytes.size());
    series->append(
        {type_, output_.frame_encoding(), bytes.data()},
        {frame + 1 == frames_ && last_ ? *last_ : first_ + frame * output_.every.value_or(1)});
  }
  series->finish();
}

void Journal::discard() const { ::unlink(path_.c_str()); }

void Journal::write_at(std::int64_t offset, std::string_view bytes) const {
  check(::lseek(file_.get(), offset, SEEK_SET) == offset && file_.write(bytes));
}

void Journal::check(bool has_succeeded) const {
  if (!has_succeeded) fail_to_write(output_.destination.path);
}

bool is_written(const Output& file) {
  const std::filesystem::path& path = file.destination.path;
  if (Journal::is_left_for(file)) return true;
  if (!std::filesystem::is_regular_file(path)) return false;
  return file.destination.format != Format::hdf5 || !is_hdf5(path) ||
         std::ranges::count(Hdf5Reader(path).datasets(), file.dataset()) > 0;
}

std::optional<std::int64_t> first_step_in(const Output& file) {
  if (file.destination.format != Format::hdf5 ||
      !std::filesystem::is_regular_file(file.destination.path) || !is_hdf5(file.destination.path))
    return std::nullopt;
  const Hdf5Reader reader(file.destination.path);
  if (!reader.has_attribute(file.dataset(), "first_step")) return std::nullopt;
  return reader.number(file.dataset(), "first_step");
}

}  // namespace pinion::io
