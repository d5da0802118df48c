#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <pinion/config.hpp>
#include <string>
#include <string_view>

namespace pinion::opencl {

/// A cache of byte strings on disk, by key, which processes can share. A damaged entry counts as
/// absent, and one that cannot be written is dropped, so no call fails.
class Cache {
 public:
  static constexpr const char* programs = "programs";
  static constexpr const char* tuning = "tuning";
  static constexpr std::uintmax_t default_capacity = 256 << 20;

  /// Opens the subfolder `section` of the cache folder that the switches name.
  Cache(const Config& config, const std::string& section,
        std::uintmax_t capacity = default_capacity);

  std::optional<std::string> find(std::string_view key) const;
  /// Stores an entry, and evicts the least recently used ones to stay within the capacity.
  void store(std::string_view key, std::string_view value) const;
  void clear() const { evict_down_to(0); }

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void evict_down_to(std::uintmax_t bytes) const;

  /// The section's folder. It is empty if the user has no cache folder, and then nothing is stored.
  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace pinion::opencl
