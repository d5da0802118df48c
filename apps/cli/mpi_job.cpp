#include "apps/cli/mpi_job.hpp"

#include <algorithm>
#include <pinion/error.hpp>
#include <pinion/ranks.hpp>

#include "apps/cli/interruption.hpp"

namespace pinion::cli {

std::shared_ptr<Ranks> join_job(const Command& command, const Words& words) {
  if (command.operand != "MODEL") return nullptr;
  Config config;
  // A rank with a mistake in its words joins too, so that only rank 0 reports it, and none waits.
  std::string mistake;
  try {
    Words warnings;
    config = CommandLine(command, words).read_config(warnings);
  } catch (const InputError& error) {
    config.mpi = std::ranges::count(words, "--mpi") + std::ranges::count(words, "--mpi=true") > 0;
    mistake = error.what();
  }
  if (!config.mpi) return nullptr;

  Interruption interruption(Interruption::Repeats::ignored);
  const auto ranks = std::make_shared<Ranks>(config, mistake);
  if (ranks->rank() == 0) return ranks;
  // Rank 0 needs this rank's values for the checkpoint that a signal asks for.
  interruption.defer();
  const std::stop_callback pass_on(interruption.token(), [&] { ranks->interrupt(); });
  ranks->end();
  return ranks;
}

}  // namespace pinion::cli
