#include "apps/serve/target.hpp"

#include <algorithm>
#include <cstdint>
#include <set>

#include "apps/serve/text.hpp"

namespace pinion::serve {
namespace {

/// Replaces each `%XX` by its byte, and each plus sign by `plus`.
std::string percent_decoded(std::string_view text, char plus) {
  std::string decoded;
  while (!text.empty()) {
    const std::string_view digits = text.substr(1, 2);
    std::uint8_t byte = 0;
    const bool is_escape =
        text[0] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    decoded += is_escape ? static_cast<char>(byte) : (text[0] == '+' ? plus : text[0]);
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

/// Removes and returns the text before the first of `marks`, or all of it.
std::string_view take_until(std::string_view& text, std::string_view marks) {
  const std::string_view taken = text.substr(0, text.find_first_of(marks));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Target parse_target(std::string_view text) {
  Target target;
  text = text.substr(0, text.find('#'));
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (to_lower(std::string(text.substr(0, scheme.size()))) != scheme) continue;
    text.remove_prefix(scheme.size());
    target.authority = take_until(text, "/?");
  }
  target.path = percent_decoded(take_until(text, "?"), '+');
  if (target.path.empty()) target.path = "/";
  if (text.empty()) return target;
  const std::vector<std::string_view> pairs = split(text.substr(1), '&');
  for (std::string_view pair : std::set(pairs.begin(), pairs.end())) {
    const std::string name = percent_decoded(take_until(pair, "="), ' ');
    if (!name.empty())
      target.query.emplace(name, percent_decoded(pair.substr(pair.empty() ? 0 : 1), ' '));
  }
  return target;
}

}  // namespace pinion::serve
