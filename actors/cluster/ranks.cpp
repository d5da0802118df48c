#include <fmt/format.h>

#include <pinion/ranks.hpp>

#include "actors/cluster/lent_devices.hpp"
#include "actors/cluster/session.hpp"
#include "actors/cluster/wire_messages.hpp"
#include "actors/transport/mpi_network.hpp"

namespace pinion {
namespace {

actors::SessionSetup setup_of_rank(Config config, const actors::MpiPlace& place,
                                   std::string refusal) {
  // Rank 0 has the same switches, and so gives their warnings.
  const Log quiet(Config{.log_sink = [](LogLevel, std::string_view) {}});
  const auto devices = [=] {
    if (!refusal.empty()) throw InputError(refusal);
    return actors::devices_of_rank(config, quiet, place);
  };
  config.log_sink = [log = Log(config), rank = place.rank](LogLevel level, std::string_view text) {
    const std::string message = fmt::format("rank {}: {}", rank, text);
    level == LogLevel::warning ? log.warn(message) : log.print(message);
  };
  return {config, Log(config), devices};
}

}  // namespace

struct Ranks::Impl {
  std::shared_ptr<actors::MpiNetwork> network;
  /// Rank 0 has none.
  std::optional<actors::Sessions> sessions{};
};

Ranks::Ranks(const Config& config, const std::string& refusal)
    : impl_(new Impl{std::make_shared<actors::MpiNetwork>(config, actors::protocol_version())}) {
  const actors::MpiPlace& place = impl_->network->place();
  actors::share_cores_among_ranks(place);
  if (place.rank > 0) impl_->sessions.emplace(setup_of_rank(config, place, refusal));
  impl_->network->start(impl_->sessions ? impl_->sessions->acceptor() : nullptr);
}

Ranks::~Ranks() { end(); }

unsigned Ranks::rank() const { return impl_->network->place().rank; }
unsigned Ranks::count() const { return impl_->network->place().ranks; }

bool Ranks::wait_for_end(std::chrono::milliseconds time) const {
  return impl_->network->wait_for_end(time);
}
void Ranks::interrupt() const { impl_->network->interrupt_rank_0(); }
void Ranks::end() const { impl_->network->end(); }

std::shared_ptr<actors::MpiNetwork> actors::network_of(const Ranks& ranks) {
  return ranks.impl_->network;
}

}  // namespace pinion
