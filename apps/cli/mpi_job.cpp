#include "apps/cli/mpi_job.hpp"

#include <algorithm>
#include <pinion/error.hpp>
#include <pinion/ranks.hpp>

#include "apps/cli/interruption.hpp"
#include "core/support/launched_process.hpp"
#include "core/support/log.hpp"

namespace pinion::cli {
namespace {

/// Looks only at the flag and at the environment, for words that cannot be parsed.
bool asks_for_mpi(const Words& words) {
  const char* variable = std::getenv("PINION_MPI");
  const std::string value = variable != nullptr ? variable : "";
  return value == "1" || value == "true" ||
         std::ranges::count(words, "--mpi") + std::ranges::count(words, "--mpi=true") > 0;
}

}  // namespace

std::shared_ptr<Ranks> join_job(const Command& command, const Words& words) {
  if (command.operand != "MODEL") return nullptr;
  Config config;
  // A rank with a mistake in its words joins too, so that only rank 0 reports it, and none waits.
  std::string mistake;
  try {
    Words warnings;
    config = CommandLine(command, words).read_config(warnings);
  } catch (const InputError& error) {
    config.mpi = asks_for_mpi(words);
    mistake = error.what();
  }
  if (!config.mpi) {
    const auto [rank, count] = launched_process();
    if (rank == 0 && count > 1 && mistake.empty())
      Log(config).warn(fmt::format(
          "without --mpi, each of the {} processes that were started runs on its own", count));
    return nullptr;
  }

  Interruption interruption(Interruption::Repeats::ignored);
  auto ranks = std::make_shared<Ranks>(config, mistake);
  if (ranks->rank() == 0) return ranks;
  // Rank 0 needs this rank's values for the checkpoint that a signal asks for.
  interruption.defer();
  const std::stop_callback pass_on(interruption.token(), [&] { ranks->interrupt(); });
  ranks->end();
  return ranks;
}

}  // namespace pinion::cli
