#include "apps/cli/command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <sstream>

#include "core/support/count.hpp"
#include "core/support/files.hpp"
#include "core/support/log.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;
constexpr unsigned effect_width = 64;

void add_option(po::options_description& group, const std::string& name,
                const std::string& value_form, const std::string& effect) {
  if (value_form.empty()) {
    group.add_options()(name.c_str(), effect.c_str());
  } else {
    group.add_options()(name.c_str(), po::value<Words>()->value_name(value_form), effect.c_str());
  }
}

po::options_description describe_options(const Command& command) {
  po::options_description all("Options", help_width, effect_width);
  for (const Option& option : command.options)
    add_option(all, option.name, option.value_form, option.effect);
  add_option(all, "help", "", "Shows this text.");
  if (!command.takes_switches) return all;

  add_option(all, "config", "FILE", "Reads switches from lines of the form name = value.");
  po::options_description group(
      "Switches (also as PINION_<NAME> in the environment; --name=false turns one off)", help_width,
      effect_width);
  for (const SwitchInfo& info : switches()) {
    const std::string fallback = Config{}.get(info.name);
    add_option(group, info.name, info.value_form,
               info.effect + (fallback.empty() ? "" : " Default: " + fallback + "."));
  }
  return all.add(group);
}

/// A switch's value, and where it came from.
struct Setting {
  std::string name;
  std::string value;
  std::string origin;
};

std::vector<Setting> settings_in_file(const std::string& path) {
  std::istringstream lines(plain_text(read_text_file(path)));
  std::vector<Setting> settings;
  try {
    for (const po::option& line :
         po::parse_config_file(lines, po::options_description(), true).options) {
      std::string value = line.value.at(0);
      const bool is_quoted =
          value.size() > 1 && value[0] == value.back() && (value[0] == '"' || value[0] == '\'');
      settings.push_back(
          {line.string_key, is_quoted ? value.substr(1, value.size() - 2) : value, path});
    }
  } catch (const po::error& error) {
    reject("{}: {}; write one switch a line, as name = value", path, error.what());
  }
  return settings;
}

/// Other programs set such variables too, as Kubernetes does for a service named pinion. So one
/// that names no switch is ignored, and gets a warning only if it looks like a misspelt one.
std::vector<Setting> settings_in_environment(Words& warnings) {
  constexpr std::string_view prefix = "PINION_";
  constexpr std::array options_without_variable{"check-finite", "checkpoint", "checkpoint-every",
                                                "config",       "resume",     "steps"};
  const std::vector<SwitchInfo> all = switches();
  Words names;
  for (const SwitchInfo& info : all) names.push_back(info.name);
  std::vector<Setting> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!text.starts_with(prefix) || equals >= text.size() - 1) continue;
    const std::string variable(text.substr(0, equals));
    std::string name = lowercase(variable.substr(prefix.size()));
    std::ranges::replace(name, '_', '-');
    const std::optional<std::string> meant = nearest(name, names);
    if (meant == name) {
      settings.push_back({name, std::string(text.substr(equals + 1)), variable});
    } else if (std::ranges::count(options_without_variable, name) > 0) {
      warnings.push_back(
          fmt::format("{} is ignored; give --{} on the command line", variable, name));
    } else if (meant) {
      warnings.push_back(
          fmt::format("{} names no switch, and is ignored; did you mean {}?", variable,
                      std::ranges::find(all, *meant, &SwitchInfo::name)->environment_variable()));
    }
  }
  return settings;
}

}  // namespace

std::string Command::help() const {
  std::ostringstream text;
  text << fmt::format("Usage: pinion {} {}\n\n{}\n\n", name, operand, summary)
       << describe_options(*this);
  return text.str();
}

CommandLine::CommandLine(const Command& command, const Words& words, std::shared_ptr<Ranks> ranks)
    : ranks_(std::move(ranks)) {
  const po::options_description options = describe_options(command);
  Words names;
  for (const auto& option : options.options()) names.push_back("--" + option->long_name());

  // A boolean never takes the next word, but a switch may have its value after an equals sign.
  const auto parse_boolean = [&](Words& rest) -> std::vector<po::option> {
    const std::string word = rest[0] == "-h" ? "--help" : rest[0];
    const std::size_t equals = word.find('=');
    const std::string flag = word.substr(0, equals);
    const bool is_value = flag.find_first_of(".0123456789") == 1 || flag == "-" || flag == "--";
    if (is_value || flag[0] != '-') return {};
    if (std::ranges::count(names, flag) == 0)
      reject("{} has no option {}{}", command.name, flag, suggestion(flag, names));
    if (options.find(flag.substr(2), false).semantic()->max_tokens() > 0) return {};
    values_[flag.substr(2)].push_back(equals == std::string::npos ? "true"
                                                                  : word.substr(equals + 1));
    rest.erase(rest.begin());
    return {po::option(flag.substr(2), {})};
  };
  Words operands;
  try {
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    for (const po::option& given : po::command_line_parser(words)
                                       .options(options)
                                       .style(style)
                                       .extra_style_parser(parse_boolean)
                                       .run()
                                       .options) {
      Words& values = given.string_key.empty() ? operands : values_[given.string_key];
      values.insert(values.end(), given.value.begin(), given.value.end());
    }
  } catch (const po::error& error) {
    reject("{}", error.what());
  }

  if (has("help")) return;
  const std::size_t max_operands = command.operand.empty() ? 0 : 1;
  if (operands.size() > max_operands) {
    reject(
        "unexpected '{}'; the usage is: pinion {} {}, and a boolean takes its value as "
        "--name=false",
        operands[max_operands], command.name, command.operand);
  }
  if (operands.empty() && command.operand == "MODEL")
    reject("which model? The usage is: pinion {} MODEL", command.name);
  if (!operands.empty()) operand_ = operands[0];
  for (const Option& option : command.options) {
    if (option.form == Option::single && repeated(option.name).size() > 1)
      reject("--{} may be given only once", option.name);
  }
}

Words CommandLine::repeated(const std::string& option) const {
  return has(option) ? values_.at(option) : Words{};
}

bool CommandLine::is_on(const std::string& option) const {
  const std::string value = lowercase(single(option).value_or("false"));
  if (value != "true" && value != "false")
    reject("--{} takes true or false, but got '{}'", option, value);
  return value == "true";
}

std::optional<std::string> CommandLine::single(const std::string& option) const {
  return has(option) ? std::optional(values_.at(option).back()) : std::nullopt;
}

std::optional<std::int64_t> CommandLine::count(const std::string& option, std::int64_t min) const {
  const auto text = single(option);
  return text ? std::optional(parse_count(*text, min, "--" + option)) : std::nullopt;
}

Config CommandLine::config() const {
  Words warnings;
  Config config = read_config(warnings);
  for (const std::string& warning : warnings) Log(config).warn(warning);
  return config;
}

Config CommandLine::read_config(Words& warnings) const {
  std::vector<Setting> settings;
  if (const auto path = single("config")) settings = settings_in_file(*path);
  std::ranges::move(settings_in_environment(warnings), std::back_inserter(settings));
  for (const SwitchInfo& info : switches()) {
    if (const auto value = single(info.name))
      settings.push_back({info.name, *value, "the command line"});
  }

  Config config{.ranks = ranks_};
  for (const Setting& setting : settings) {
    with_context("in " + setting.origin, [&] { config.set(setting.name, setting.value); });
    config.origins[setting.name] = setting.origin;
  }
  return config;
}

std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     const std::string& form) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals >= text.size() - 1) reject("expected {}, but got '{}'", form, text);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

}  // namespace pinion::cli
