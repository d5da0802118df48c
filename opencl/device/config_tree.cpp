#include "opencl/device/config_tree.hpp"

#include <algorithm>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::opencl {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  ConfigNode whole() {
    skip_blanks();
    if (!rest_.starts_with('{')) unexpected("'{'");
    ConfigNode top = value(0);
    skip_blanks();
    if (!rest_.empty()) unexpected("the end of the file");
    return top;
  }

 private:
  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string_view found = rest_.substr(0, std::min<std::size_t>(rest_.find('\n'), 40));
    if (rest_.empty()) reject("line {}: expected {}, but the file ends", line_, wanted);
    reject("line {}: expected {}, but found '{}'{}", line_, wanted, found, typography_in(found));
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool is_at_comment() const { return rest_.starts_with("//") || rest_.starts_with("/*"); }

  void skip_blanks() {
    for (take(rest_.find_first_not_of(" \t\n")); is_at_comment();
         take(rest_.find_first_not_of(" \t\n"))) {
      const bool is_block = rest_[1] == '*';
      const std::size_t end = rest_.find(is_block ? "*/" : "\n", 2);
      if (is_block && end == std::string_view::npos)
        reject("line {}: this comment is never closed", line_);
      take(is_block ? end + 2 : end);
    }
  }

  bool accept(char delimiter) {
    skip_blanks();
    return rest_.starts_with(delimiter) && !take(1).empty();
  }

  /// Reads a quoted or a bare word. A bare word runs to the next delimiter, comment or line end.
  std::string word(std::string_view wanted) {
    if (accept('"')) {
      const std::size_t end = rest_.find_first_of("\"\n");
      if (end == std::string_view::npos || rest_[end] != '"') {
        reject("line {}: this string is never closed{}", line_,
               typography_in(rest_.substr(0, end)));
      }
      return std::string(take(end + 1).substr(0, end));
    }
    constexpr std::string_view delimiters = ",:{}[]\"\n";
    std::string text;
    while (!rest_.empty() && delimiters.find(rest_[0]) == std::string_view::npos &&
           !is_at_comment()) {
      if (typography_at(rest_)) unexpected(wanted);
      text += take(1);
    }
    if (text.empty()) unexpected(wanted);
    return std::string(trimmed(text));
  }

  ConfigNode value(int depth) {
    constexpr int max_depth = 32;
    if (depth > max_depth) reject("line {}: it nests more than {} deep", line_, max_depth);
    skip_blanks();
    ConfigNode node{.line = line_};
    const bool is_object = accept('{');
    if (!is_object && !accept('[')) return {ConfigNode::word, node.line, word("a value")};

    node.kind = is_object ? ConfigNode::object : ConfigNode::list;
    const char closer = is_object ? '}' : ']';
    while (!accept(closer)) {
      if (is_object) {
        const std::string key(trimmed(word("a key or '}'")));
        if (!accept(':')) unexpected(fmt::format("':' after {}", key));
        node.members[key] = value(depth + 1);
      } else {
        node.items.push_back(value(depth + 1));
      }
      if (!accept(',') && !rest_.starts_with(closer))
        unexpected(fmt::format("',' or '{}'", closer));
    }
    return node;
  }

  std::string_view rest_;
  int line_ = 1;
};

std::string quoted(const std::string& text) { return '"' + text + '"'; }

std::string to_text(const ConfigNode& node, const std::string& indent) {
  if (node.kind == ConfigNode::word) {
    const std::string& text = node.text;
    const bool is_count =
        text == "0" || (!text.empty() && text[0] != '0' &&
                        text.find_first_not_of("0123456789") == std::string::npos);
    return is_count || text == "true" || text == "false" ? text : quoted(text);
  }
  const std::string inner = indent + "  ";
  std::vector<std::string> lines;
  for (const auto& [key, member] : node.members)
    lines.push_back(inner + quoted(key) + ": " + to_text(member, inner));
  for (const ConfigNode& item : node.items) lines.push_back(inner + to_text(item, inner));
  std::string delimiters = node.kind == ConfigNode::object ? "{}" : "[]";
  if (lines.empty()) return delimiters;
  return fmt::format("{}\n{}\n{}{}", delimiters[0], fmt::join(lines, ",\n"), indent, delimiters[1]);
}

}  // namespace

const ConfigNode* ConfigNode::find(const std::string& key) const {
  const auto found = members.find(std::string(trimmed(key)));
  return found != members.end() ? &found->second : nullptr;
}

ConfigNode parse_config_tree(std::string_view bytes) { return Parser(plain_text(bytes)).whole(); }

std::string to_text(const ConfigNode& node) { return to_text(node, "") + '\n'; }

}  // namespace pinion::opencl
