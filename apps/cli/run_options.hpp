// The options that `run` and `serve` share, and how they become `RunOptions`.
#pragma once

#include <pinion/runner.hpp>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

/// Describes `--sensor`.
std::vector<Option> sensor_options();
std::vector<RunOptions::Source> parse_sources(const CommandLine& line);
/// Describes `--until`.
Option until_option();
std::optional<Recording> parse_until(const CommandLine& line);
/// Describes `--checkpoint`, `--checkpoint-every` and `--resume`.
std::vector<Option> checkpoint_options();

/// Returns the flags that errors name in place of the members of `RunOptions`.
std::map<std::string, std::string> flag_names();

/// Returns options that have the file of `--checkpoint`, and that make the runner's messages name
/// the command's flags. They can be checked before the model is loaded.
RunOptions initial_run_options(const CommandLine& line);
/// Adds `--checkpoint-every`, `--sensor` and `--resume`. The circuit tells which names of `--set`
/// are params, whose values replace those of the checkpoint.
void add_shared_options(const CommandLine& line, const Circuit& circuit, RunOptions& options);

}  // namespace pinion::cli
