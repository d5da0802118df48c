#include <pinion/runner.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/interruption.hpp"
#include "apps/cli/run_options.hpp"
#include "apps/serve/server.hpp"
#include "core/support/files.hpp"
#include "core/support/log.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

std::optional<std::string> token_of(const CommandLine& line) {
  const std::optional<std::string> path = line.single("token-file");
  if (!path) return line.single("token");
  if (line.has("token")) reject("give either --token or --token-file, but not both");
  const std::string text = with_context("--token-file", [&] { return read_text_file(*path); });
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

int port_of(const CommandLine& line) {
  const std::string text = line.single("port").value_or("8080");
  const bool is_number = !text.empty() && text.size() <= 5 &&
                         text.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number || std::stoi(text) > 65535)
    reject("--port takes a number from 0 to 65535, but got '{}'", text);
  return std::stoi(text);
}

/// Waits for a signal, or for the listener to fail. Meanwhile it recovers from lost workers, and
/// logs each failure of the simulation, because the operator may have no client open.
void wait_for_the_end(const Interruption& interruption, const serve::Listener& listener,
                      Runner& runner, const Log& log) {
  std::string last_failure;
  while (!interruption.has_happened() && listener.is_listening()) {
    const std::string failure = runner.recover();
    if (std::exchange(last_failure, failure) != failure && !failure.empty())
      log.warn("the simulation failed, and needs a reset: " + failure);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

int serve_model(const CommandLine& line) {
  Interruption interruption(line);
  const serve::Access access(line.single("host").value_or("127.0.0.1"), token_of(line),
                             line.repeated("allow-host"));
  const int port = port_of(line);
  const Runtime runtime(line.config());
  const Log log(runtime.config());
  const Model model = load_model_from_flags(line);
  RunOptions options = initial_run_options(line);
  // A service takes an empty --checkpoint to mean none.
  if (options.checkpoint.path == "") options.checkpoint.path.reset();
  add_shared_options(line, model.circuit, options);
  options.has_other_subscribers = true;
  for (RunOptions::Source& source : options.sources) source.streams = false;
  options.check();
  // The port is taken first, so that one in use is reported before a slow launch.
  serve::Listener listener(access.address(), port);
  Runner runner(runtime, model, options);

  serve::Counters counters;
  interruption.defer();
  {
    const Subscription saving = runner.checkpoint_periodically([&](const std::exception& error) {
      ++counters.checkpoint_errors;
      log.warn(error.what());
    });
    const serve::Server server(
        listener, counters,
        {access, runner.simulation(), std::filesystem::path(line.operand()).filename(),
         runtime.config(), [&](std::string_view text) { log.explain(Topic::debugger, text); }});
    fmt::print(stderr, "pinion: serving {} at {}\n", line.operand(), access.url(listener.port()));
    wait_for_the_end(interruption, listener, runner, log);
  }
  if (const std::string problem = runner.source_problem(); !problem.empty()) log.warn(problem);
  try {
    if (options.checkpoint.path) runner.save_checkpoint();
  } catch (const Error& error) {
    return print_error(fmt::format("the last checkpoint is not written: {}", error.what()), failed);
  }
  return interruption.has_happened() ? done : print_error("the listening socket broke", failed);
}

}  // namespace

Command serve_command() {
  const std::vector<Option> network{
      {"port", Option::single, "P", "The port to listen on; 0 picks a free one. Default: 8080."},
      {"host", Option::single, "ADDRESS",
       "The address to listen on. Any but loopback needs a token. Default: 127.0.0.1."},
      {"token-file", Option::single, "FILE", "Requires the token in this file of every client."},
      {"token", Option::single, "TOKEN", "The same, but other users see it in the process list."},
      {"allow-host", Option::repeated, "NAME",
       "Another name by which clients may reach the server. May be repeated."}};
  return {"serve",
          "MODEL",
          "Runs a model behind an HTTP API and a live viewer.",
          join_options({network, model_options(), sensor_options(), checkpoint_options()}),
          true,
          serve_model};
}

}  // namespace pinion::cli
