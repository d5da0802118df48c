#pragma once

#include <pinion/model.hpp>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, interrupted = 130 };

Command run_command();
Command grad_command();
Command check_command();
Command serve_command();
Command devices_command();
Command ops_command();
Command switches_command();
Command worker_command();
Command certificates_command();

/// Describes `--set`, `--load`, `--storage`, `--sweep` and `--members`, which every command that
/// takes a model has.
std::vector<Option> model_options();
/// Loads the model that the operand names, and applies those options to it. In an ensemble, each
/// member has its own value of the params in `separate`.
Model load_model_from_flags(const CommandLine& line, const Words& separate = {});

std::vector<Option> join_options(std::initializer_list<std::vector<Option>> groups);

/// Prints a message on standard error, and returns `status` for the command to exit with.
ExitStatus print_error(std::string_view message, ExitStatus status);

/// Writes to standard output and flushes it. Throws if that fails.
void write_stdout(std::string_view text);

}  // namespace pinion::cli
