#include "core/support/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "core/support/messages.hpp"

namespace pinion {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string read_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string contents;
  std::array<char, 1 << 16> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    contents.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0)
    reject("cannot read {}: {}", path.string(), last_error());
  return contents;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status existing = fs::status(path_, ignored);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!fs::exists(existing) || ::access(path_.c_str(), W_OK) == 0) {
    // Through a link, the file that it points to is the one to replace.
    target_ = fs::exists(existing) ? fs::canonical(path_) : path_;
    draft_ = target_.parent_path() / fmt::format(".pinion-{:08x}.part", std::random_device{}());
    const bool has_valid_name = ignored != std::errc::filename_too_long;
    errno = ENAMETOOLONG;
    if (has_valid_name)
      descriptor_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) reject("cannot write {}: {}", path_.string(), last_error());
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::check_writable(const fs::path& path) {
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) const AtomicFile trial(path);
}

void AtomicFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", path_.string(), last_error()));
}

void AtomicFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::overwrite_start(std::string_view bytes) {
  if (::pwrite(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) fail();
}

void AtomicFile::commit() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.append(bytes);
  file.commit();
}

}  // namespace pinion
