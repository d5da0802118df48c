#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <pinion/config.hpp>
#include <string>
#include <vector>

namespace pinion::cli {

using Words = std::vector<std::string>;

/// An option that is no switch.
struct Option {
  enum Form : std::uint8_t { flag, single, repeated };

  const char* name;
  Form form;
  const char* value_form;
  const char* effect;
};

class CommandLine;

struct Command {
  const char* name;
  /// "MODEL", "[NAME]" or nothing.
  std::string operand;
  const char* summary;
  std::vector<Option> options;
  bool takes_switches;
  /// Returns the exit status.
  int (*run)(const CommandLine&);

  std::string help() const;
};

/// The words after a command's name.
class CommandLine {
 public:
  CommandLine(const Command& command, const Words& words);

  bool has(const std::string& option) const { return values_.contains(option); }
  std::optional<std::string> single(const std::string& option) const;
  Words repeated(const std::string& option) const;
  /// For a flag, which may be `--name=false`.
  bool is_on(const std::string& option) const;
  /// A whole number of at least `least`.
  std::optional<std::int64_t> count(const std::string& option, std::int64_t least) const;
  const std::string& operand() const { return operand_; }

  /// The switches: a flag beats the environment, which beats the file.
  Config config() const;

 private:
  std::map<std::string, Words> values_;
  std::string operand_;
};

std::int64_t parse_count(const std::string& text, std::int64_t least, const std::string& what);

/// Splits NAME=VALUE. `form` is the right way to write it, for the error.
std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     const std::string& form);

}  // namespace pinion::cli
