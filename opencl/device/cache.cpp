#include "opencl/device/cache.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include <pinion/error.hpp>
#include <vector>

#include "core/support/files.hpp"

namespace pinion::opencl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".pinion-cache";
constexpr std::size_t digest_length = 32;

std::string digest(std::string_view bytes, std::uint64_t seed = 0) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// The checksum covers the key too, so that an entry under the wrong name is rejected.
std::string checksum(std::string_view key, std::string_view value) {
  return digest(value, XXH3_64bits(key.data(), key.size()));
}

}  // namespace

Cache::Cache(const Config& config, const std::string& section, std::uintmax_t capacity)
    : folder_(config.cache_dir.empty() ? user_folder("XDG_CACHE_HOME", ".cache")
                                       : config.cache_dir),
      capacity_(capacity) {
  if (!folder_.empty()) folder_ /= section;
}

fs::path Cache::path_of(std::string_view key) const {
  return folder_ / (digest(key) + std::string(extension));
}

std::optional<std::string> Cache::find(std::string_view key) const {
  std::error_code ignored;
  const fs::path path = path_of(key);
  if (folder_.empty() || !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    const std::string entry = read_file(path);
    std::string value = entry.substr(std::min(entry.size(), digest_length));
    if (!entry.starts_with(checksum(key, value))) return std::nullopt;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return value;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Cache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  try {
    fs::create_directories(folder_);
    write_file(path_of(key), checksum(key, value) + std::string(value));
  } catch (const std::runtime_error&) {
    return;
  }
  evict_down_to(capacity_);
}

void Cache::evict_down_to(std::uintmax_t bytes) const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error); file != fs::directory_iterator();
       file.increment(error)) {
    // Another process may remove a file at any moment.
    const std::uintmax_t size = file->file_size(error);
    if (error || file->path().extension() != extension) continue;
    entries.push_back({file->last_write_time(error), size, file->path()});
    total += size;
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total <= bytes && bytes > 0) break;
    fs::remove(entry.path, error);
    total -= entry.size;
  }
}

}  // namespace pinion::opencl
