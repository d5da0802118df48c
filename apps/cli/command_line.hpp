#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <pinion/config.hpp>
#include <string>
#include <vector>

namespace pinion::cli {

using Words = std::vector<std::string>;

/// One of a command's own options, as opposed to a switch of `Config`.
struct Option {
  /// A `flag` takes no value, a `single` option one, and a `repeated` one may be given many times.
  enum Form : std::uint8_t { flag, single, repeated };

  const char* name;
  Form form;
  /// How `--help` writes the value, such as "NAME=FILE". It is empty for a flag.
  const char* value_form;
  /// The option's description in `--help`.
  const char* effect;
};

class CommandLine;

/// A subcommand of `pinion`, such as `run`.
struct Command {
  const char* name;
  /// How the usage line writes the operand: "MODEL", an optional one such as "[NAME]", or nothing.
  std::string operand;
  const char* summary;
  std::vector<Option> options;
  bool takes_switches;
  /// Carries out the command, and returns the exit status.
  int (*run)(const CommandLine&);

  std::string help() const;
};

/// The parsed words that follow a command's name.
class CommandLine {
 public:
  CommandLine(const Command& command, const Words& words, std::shared_ptr<Ranks> ranks = nullptr);

  bool has(const std::string& option) const { return values_.contains(option); }
  std::optional<std::string> single(const std::string& option) const;
  Words repeated(const std::string& option) const;
  /// Whether a flag is given, and not as `--name=false`.
  bool is_on(const std::string& option) const;
  /// Returns an option's value, if it is given. Refuses any but a whole number of at least `min`.
  std::optional<std::int64_t> count(const std::string& option, std::int64_t min) const;
  const std::string& operand() const { return operand_; }

  /// Returns the switches. A flag overrides the environment, which overrides the `--config` file.
  Config config() const;
  /// Returns the same, but leaves it to the caller to give the warnings.
  Config read_config(Words& warnings) const;
  /// Returns the MPI job, or null.
  const std::shared_ptr<Ranks>& ranks() const { return ranks_; }

 private:
  std::map<std::string, Words> values_;
  std::string operand_;
  std::shared_ptr<Ranks> ranks_;
};

/// Splits NAME=VALUE. The error for any other text shows `form` as the way to write it.
std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     const std::string& form);

}  // namespace pinion::cli
