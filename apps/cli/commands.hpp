#pragma once

#include <pinion/model.hpp>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, interrupted = 130 };

Command run_command();
Command check_command();
Command serve_command();
Command devices_command();
Command ops_command();
Command switches_command();
Command worker_command();
Command certificates_command();

/// `--set` and `--load`, for the commands that take a model.
std::vector<Option> model_options();
Model model_of(const CommandLine& line);

std::vector<Option> all_of(std::initializer_list<std::vector<Option>> groups);

/// Tells the user on standard error, and returns the status.
ExitStatus complain(std::string_view message, ExitStatus status);

/// Writes data to standard output. Throws if that fails.
void emit(std::string_view text);

}  // namespace pinion::cli
