#pragma once

#include <functional>
#include <future>
#include <memory>
#include <pinion/view.hpp>
#include <string>

namespace pinion::runner {

/// Consecutive frames of a file. Past the last frame that could be read, that one is repeated.
struct FrameWindow {
  std::int64_t first = 0;
  /// The number of frames that are from the file.
  std::int64_t count = 0;
  std::shared_ptr<const Array> frames{};
  /// Why the frame after them could not be read, if it could not.
  std::string error{};
};

/// Reads a file's frames in windows of one length. While a window is in use, another thread reads
/// the one that starts with its last frame.
class WindowReader {
 public:
  /// `type` is that of a window, and `read` returns one of the file's `frames`.
  WindowReader(FieldType type, std::int64_t frames, std::function<Array(std::int64_t)> read)
      : type_(std::move(type)), frames_(frames), read_(std::move(read)) {}

  const FieldType& type() const { return type_; }
  /// Throws if the first frame cannot be read. Every call must give the same precision.
  const FrameWindow& window_from(std::int64_t first, Precision precision);

 private:
  /// Takes the frames that `known` has from there.
  FrameWindow read(std::int64_t first, Precision precision, const FrameWindow& known) const;

  FieldType type_;
  std::int64_t frames_;
  std::function<Array(std::int64_t)> read_;
  FrameWindow current_;
  /// It comes last, so that its thread has ended before the other members are destroyed.
  std::future<FrameWindow> next_;
};

}  // namespace pinion::runner
