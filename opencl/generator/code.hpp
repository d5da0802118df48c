#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace pinion::opencl {

/// Indented C text, in which an expression that is already in scope is not declared again.
class Code {
 public:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    append(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  /// Starts a block after `head`.
  void open(const std::string& head);
  void close();
  /// Closes an `if` block, and opens its `else`.
  void otherwise();

  /// Returns the name of a constant that holds `expression`, and declares it unless one is in
  /// scope.
  std::string let(const std::string& type, const std::string& hint, const std::string& expression);
  /// Declares a new variable, and returns its name.
  std::string variable(const std::string& type, const std::string& hint,
                       const std::string& initial);
  /// Returns an unused identifier like `hint`. It ends in a number, so it differs from every
  /// keyword and from the generator's fixed names.
  std::string fresh_name(const std::string& hint);

  const std::string& text() const { return text_; }

 private:
  void append(const std::string& line);

  std::string text_;
  std::vector<std::unordered_map<std::string, std::string>> scopes_{1};
  std::map<std::string, int> uses_of_name_;
};

/// Reduces a name to lower-case letters, digits and underscores, starting with a letter.
std::string to_identifier(const std::string& name);

/// Returns the expression for a sum, such as "x + 2", "x - 1" or "x".
std::string plus(const std::string& base, std::int64_t offset);

}  // namespace pinion::opencl
