// Parses and prints the syntax of SG++'s device configs: JSON with comments and bare words, and
// without escapes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace pinion::opencl {

struct ConfigNode {
  enum Kind : std::uint8_t { word, object, list };

  Kind kind = object;
  int line = 0;
  std::string text{};
  /// The members of an object. Keys are trimmed of spaces, and the last of a repeated key wins.
  std::map<std::string, ConfigNode> members{};
  std::vector<ConfigNode> items{};

  const ConfigNode* find(const std::string& key) const;
};

ConfigNode parse_config_tree(std::string_view bytes);

/// Prints a tree as strict JSON, which SG++ also reads.
std::string to_text(const ConfigNode& node);

}  // namespace pinion::opencl
