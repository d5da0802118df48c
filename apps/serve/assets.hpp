#pragma once

#include <span>
#include <string_view>

namespace pinion::serve {

/// A file that is compiled into the program.
struct Asset {
  /// The path in the file's URL, such as "/viewer/main.js".
  std::string_view path;
  std::string_view media_type;
  std::string_view text;
};

/// Returns the viewer's files and the OpenAPI description.
std::span<const Asset> assets();

}  // namespace pinion::serve
