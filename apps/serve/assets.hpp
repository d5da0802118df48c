#pragma once

#include <span>
#include <string_view>

namespace pinion::serve {

/// A file that is compiled into the program.
struct Asset {
  /// As in a URL: "/viewer/main.js".
  std::string_view path;
  std::string_view media_type;
  std::string_view text;
};

/// The viewer, and the description of the API.
std::span<const Asset> assets();

}  // namespace pinion::serve
