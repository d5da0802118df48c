#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <pinion/config.hpp>
#include <string>
#include <string_view>

namespace pinion::opencl {

/// Byte strings on disk, by key. Processes can share it. An entry that is damaged counts as absent
/// and one that cannot be written is dropped, so no call fails.
class Cache {
 public:
  static constexpr const char* programs = "programs";
  static constexpr const char* tuning = "tuning";
  static constexpr std::uintmax_t default_capacity = 256 << 20;

  /// The folder `section` of the cache that the switches name.
  Cache(const Config& config, const std::string& section,
        std::uintmax_t capacity = default_capacity);

  std::optional<std::string> find(std::string_view key) const;
  /// Evicts the entries that were used least recently, to stay within the capacity.
  void store(std::string_view key, std::string_view value) const;
  void clear() const { evict_down_to(0); }

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void evict_down_to(std::uintmax_t bytes) const;

  /// Empty if there is nowhere to keep anything.
  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace pinion::opencl
