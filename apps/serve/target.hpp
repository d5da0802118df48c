#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace pinion::serve {

/// The parts of the URL in a request's first line, percent-decoded.
struct Target {
  /// The host and port. Only an absolute URL, such as a proxy gets, has them.
  std::optional<std::string> authority;
  std::string path;
  std::multimap<std::string, std::string> query;
};

Target parse_target(std::string_view text);

}  // namespace pinion::serve
