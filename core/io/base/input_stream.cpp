#include "core/io/base/input_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

[[noreturn]] void fail() { reject("{}", std::generic_category().message(errno)); }

}  // namespace

InputStream::InputStream(const std::string& path)
    : file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_.is_open()) fail();
}

InputStream::InputStream(int descriptor) : file_(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) {
  if (!file_.is_open()) fail();
}

std::size_t InputStream::read(std::span<std::byte> into) {
  constexpr int poll_timeout_ms = 20;
  std::size_t filled = 0;
  while (filled < into.size()) {
    if (is_interrupted_) throw Error("reading was interrupted");
    pollfd wanted{file_.get(), POLLIN, 0};
    if (::poll(&wanted, 1, poll_timeout_ms) <= 0) continue;
    const ssize_t count = ::read(file_.get(), &into[filled], into.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail();
    filled += std::max<ssize_t>(count, 0);
  }
  return filled;
}

std::string InputStream::take(std::size_t count) {
  std::string bytes;
  append_to(bytes, count);
  return bytes;
}

void InputStream::append_to(std::string& bytes, std::size_t count) {
  constexpr std::size_t chunk = 1 << 20;
  bytes.reserve(std::min<std::size_t>(count, file_size().value_or(0) + 1));
  for (bool is_open = true; is_open && bytes.size() < count;) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min(count, start + chunk));
    const std::size_t end = start + read(std::as_writable_bytes(std::span(bytes).subspan(start)));
    is_open = end == bytes.size();
    bytes.resize(end);
  }
}

void InputStream::skip(std::size_t count) {
  if (::lseek(file_.get(), static_cast<off_t>(count), SEEK_CUR) >= 0) return;
  for (std::size_t taken = 1; count > 0 && taken > 0; count -= taken)
    taken = take(std::min<std::size_t>(count, 1 << 20)).size();
}

std::optional<std::int64_t> InputStream::file_size() const {
  struct stat facts {};
  if (::fstat(file_.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  return facts.st_size;
}

}  // namespace pinion::io
