// Reads a field's values for successive times, one frame at a time.
#pragma once

#include <memory>
#include <pinion/view.hpp>
#include <string>

namespace pinion::io {

class FrameReader {
 public:
  virtual ~FrameReader() = default;

  /// The encoding of frames for which `read` has the least converting to do.
  virtual Encoding encoding() const = 0;
  /// Fills the next frame. Returns false at the end, and throws if the source is cut short or
  /// damaged.
  virtual bool read(const View& frame) = 0;
  /// Skips a number of frames. Standard input skips none, and goes on with whatever arrives.
  virtual void skip(std::int64_t frames) = 0;
  /// Makes a `read` that is waiting on another thread throw.
  virtual void interrupt() = 0;
};

/// Opens the frames for a field of this type. `name` is any source that `load` takes, with a
/// leading time axis, or "-" for standard input, which carries little-endian float32, or RGB bytes
/// for a colour field.
std::unique_ptr<FrameReader> open_frames(const std::string& name, const FieldType& type);

}  // namespace pinion::io
