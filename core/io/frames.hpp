// Sequences of a field's values, read one at a time.
#pragma once

#include <memory>
#include <pinion/view.hpp>
#include <string>

namespace pinion::io {

class FrameReader {
 public:
  virtual ~FrameReader() = default;

  /// The one in which `read` has the least to do.
  virtual Encoding encoding() const = 0;
  /// False at the end. Throws if the source breaks off.
  virtual bool read(const View& frame) = 0;
  /// Passes over so many, except on standard input, which goes on with whatever arrives.
  virtual void skip(std::int64_t frames) = 0;
  /// Makes a `read` on another thread give up.
  virtual void interrupt() = 0;
};

/// `name` is any source that `load` takes, with a leading time axis, or "-" for standard input:
/// little-endian float32, or RGB bytes for a colour field.
std::unique_ptr<FrameReader> open_frames(const std::string& name, const FieldType& type);

}  // namespace pinion::io
