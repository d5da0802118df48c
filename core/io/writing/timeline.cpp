#include "core/io/writing/timeline.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

#include "core/support/arithmetic.hpp"

namespace pinion::io {
namespace {

std::int64_t moments_per_block(std::int64_t clock_values) {
  return ceil_div(64 << 10, Timeline::encoded_bytes(clock_values));
}

template <class Number>
Number word_of_moment(std::string_view bytes, std::int64_t position) {
  Number number{};
  std::memcpy(&number, &bytes[8 * position], sizeof number);
  return number;
}

}  // namespace

std::string Timeline::encoded(const Moment& moment, std::int64_t clock_values) {
  std::string bytes(encoded_bytes(clock_values), '\0');
  std::memcpy(bytes.data(), &moment.step, 8);
  for (std::int64_t k = 0; k < clock_values; ++k) {
    const double time = std::ssize(moment.clock) == clock_values ? moment.clock[k] : std::nan("");
    std::memcpy(&bytes[8 * (k + 1)], &time, 8);
  }
  return bytes;
}

Moment Timeline::decoded(std::string_view bytes) {
  Moment moment{word_of_moment<std::int64_t>(bytes, 0)};
  for (std::int64_t k = 1; k < std::ssize(bytes) / 8; ++k)
    moment.clock.push_back(word_of_moment<double>(bytes, k));
  return moment;
}

void Timeline::append(const Moment& moment) {
  latest_ += encoded(moment, clock_values_);
  if (++size_ % moments_per_block(clock_values_) != 0) return;
  if (!file_.is_open()) {
    std::string name = beside_.parent_path() / ".pinion-XXXXXX";
    file_.reset(::mkostemp(name.data(), O_CLOEXEC));
    if (!file_.is_open()) fail_to_write(beside_);
    ::unlink(name.c_str());
  }
  if (!file_.write(latest_)) fail_to_write(beside_);
  latest_.clear();
}

std::string_view Timeline::bytes_of(std::int64_t frame) const {
  const std::int64_t each = encoded_bytes(clock_values_);
  const std::int64_t count = moments_per_block(clock_values_);
  const std::int64_t number = frame / count;
  const bool is_latest = number == size_ / count;
  if (!is_latest && number != block_number_) {
    block_.resize(count * each);
    if (::pread(file_.get(), block_.data(), block_.size(), number * count * each) != count * each)
      fail_to_write(beside_);
    block_number_ = number;
  }
  return std::string_view(is_latest ? latest_ : block_).substr(frame % count * each, each);
}

Moment Timeline::at(std::int64_t frame) const { return decoded(bytes_of(frame)); }

std::int64_t Timeline::step(std::int64_t frame) const {
  return word_of_moment<std::int64_t>(bytes_of(frame), 0);
}

double Timeline::clock(std::int64_t frame, std::int64_t member) const {
  return word_of_moment<double>(bytes_of(frame), 1 + member);
}

}  // namespace pinion::io
