#include <algorithm>
#include <new>
#include <pinion/files.hpp>
#include <pinion/ranks.hpp>
#include <pinion/version.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/mpi_job.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text = "Pinion runs simulations on grids.\n\nUsage:\n";
  for (const Command& command : commands) {
    text += fmt::format("  pinion {:21} {}\n", fmt::format("{} {}", command.name, command.operand),
                        command.summary);
  }
  return text + "  pinion --version\n\n`pinion COMMAND --help` lists a command's options.\n";
}

/// Sets `ranks` if the command is part of an MPI job.
int dispatch(const Words& words, std::shared_ptr<Ranks>& ranks) {
  const std::vector<Command> commands{run_command(),     grad_command(),   check_command(),
                                      serve_command(),   worker_command(), certificates_command(),
                                      devices_command(), ops_command(),    switches_command()};
  if (words.empty()) {
    fmt::print(stderr, "{}", overview(commands));
    return bad_input;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "--version") {
    write_stdout(words[0] == "--version" ? fmt::format("pinion {}\n", version())
                                         : overview(commands));
    return done;
  }
  Words names;
  for (const Command& command : commands) {
    names.emplace_back(command.name);
    if (words[0] != command.name) continue;
    const Words rest(words.begin() + 1, words.end());
    ranks = join_job(command, rest);
    if (ranks && ranks->rank() > 0) return done;
    const CommandLine line(command, rest, ranks);
    if (!line.has("help")) return command.run(line);
    write_stdout(command.help());
    return done;
  }
  reject("there is no command '{}'{}", words[0], suggestion(words[0], names));
}

int dispatch_and_report(const Words& words, std::shared_ptr<Ranks>& ranks) {
  try {
    return dispatch(words, ranks);
  } catch (const InputError& error) {
    return print_error(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return print_error("the host is out of memory", failed);
  } catch (const std::exception& error) {
    return print_error(error.what(), failed);
  }
}

}  // namespace
}  // namespace pinion::cli

int main(int argc, char** argv) {
  using namespace pinion;
  skip_hdf5_cleanup();
  share_heap_if_limited();
  std::shared_ptr<Ranks> ranks;
  const int status = cli::dispatch_and_report({argv + 1, argv + argc}, ranks);
  // The job ends only after any error has been printed, since its end may abort the process.
  if (ranks) ranks->end();
  return status;
}
