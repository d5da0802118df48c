#include "runner/window_reader.hpp"

#include <algorithm>

#include "core/fields/encoding.hpp"

namespace pinion::runner {

const FrameWindow& WindowReader::window_from(std::int64_t first, Precision precision) {
  if (current_.frames && current_.first == first) return current_;
  if (next_.valid()) current_ = next_.get();
  if (!current_.frames || current_.first != first) current_ = read(first, precision, current_);
  const std::int64_t last = first + type_.shape[0] - 1;
  if (last + 1 < frames_ && current_.error.empty())
    next_ = std::async(std::launch::async, &WindowReader::read, this, last, precision, current_);
  return current_;
}

FrameWindow WindowReader::read(std::int64_t first, Precision precision,
                               const FrameWindow& known) const {
  const std::int64_t length = type_.shape[0];
  const FieldType each{{type_.shape.begin() + 1, type_.shape.end()}, type_.tensor, type_.element};
  const auto frames =
      std::make_shared<Array>(Array::zeros(type_.array_shape(), precision, type_.element));
  const std::size_t bytes = frames->bytes().size() / length;
  const auto copy = [&](const Array& from, std::int64_t position, std::int64_t to) {
    std::ranges::copy(from.bytes().subspan(position * bytes, bytes), &frames->bytes()[to * bytes]);
  };
  FrameWindow window{first, 0, frames};
  try {
    for (; window.count < std::min(length, frames_ - first); ++window.count) {
      const std::int64_t number = first + window.count;
      if (number >= known.first && number < known.first + known.count) {
        copy(*known.frames, number - known.first, window.count);
      } else {
        View(each, encoding_of(precision), &frames->bytes()[window.count * bytes])
            .assign(read_(number));
      }
    }
  } catch (const InputError& error) {
    if (window.count == 0) throw;
    window.error = error.what();
  }
  for (std::int64_t k = window.count; k < length; ++k) copy(*frames, window.count - 1, k);
  return window;
}

}  // namespace pinion::runner
