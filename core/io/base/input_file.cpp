#include "core/io/base/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/support/messages.hpp"

namespace pinion::io {

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!file_.is_open() || ::fstat(file_.get(), &status) != 0)
    reject("{}", std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode)) reject("it is not a regular file, which this format needs");
  size_ = status.st_size;
}

void InputFile::expect(std::uint64_t offset, std::uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    reject("it is cut short or damaged: it has {} bytes, but should have {} from byte {} on", size_,
           count, offset);
  }
}

Buffer InputFile::read(std::uint64_t offset, std::uint64_t count) const {
  expect(offset, count);
  Buffer bytes(count);
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got =
        ::pread(file_.get(), bytes.data() + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0) reject("it was cut short while it was read");
    if (got < 0 && errno != EINTR) reject("{}", std::generic_category().message(errno));
    if (got > 0) done += got;
  }
  return bytes;
}

}  // namespace pinion::io
