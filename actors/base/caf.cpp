#include "actors/base/caf.hpp"

#include <caf/actor_registry.hpp>
#include <caf/attachable.hpp>

namespace pinion::actors {
namespace {

#if CAF_MAJOR_VERSION == 0
using Scheduler = caf::execution_unit;
#else
using Scheduler = caf::scheduler;

/// CAF's table of types must not grow while any actor system runs, and a service may start its own
/// before it first calls Pinion. So the types are registered before `main`.
[[maybe_unused]] const bool has_registered_types = [] {
  caf::core::init_global_meta_objects();
  caf::init_global_meta_objects<caf::id_block::pinion_actors>();
  return true;
}();
#endif

class EndHook final : public caf::attachable {
 public:
  EndHook(const Monitor* owner, std::function<void()> on_end)
      : owner_(owner), on_end_(std::move(on_end)) {}

  void actor_exited(const caf::error& /*reason*/, Scheduler* /*scheduler*/) override { on_end_(); }
  bool matches(const token& what) override {
    return what.subtype == token::anonymous && what.ptr == owner_;
  }

 private:
  const Monitor* owner_;
  std::function<void()> on_end_;
};

}  // namespace

caf::actor_system_config& configure(caf::actor_system_config& settings, unsigned threads) {
  if (threads == 0) threads = std::thread::hardware_concurrency();
    // The default policy, work stealing, polls with sleeps and takes five times as long to answer.
#if CAF_MAJOR_VERSION == 0
  const std::string scheduler = "scheduler.";
  settings.set("scheduler.policy", caf::atom("sharing"))
      .set("logger.verbosity", caf::atom("quiet"));
#else
  const std::string scheduler = "caf.scheduler.";
  settings.set("caf.scheduler.policy", "sharing").set("caf.logger.console.verbosity", "quiet");
#endif
  return settings.set(scheduler + "max-threads", std::int64_t{std::max(threads, 1U)})
      .set(scheduler + "max-throughput", 16);
}

Actor::Actor(caf::actor_config& config) : caf::event_based_actor(config) {
  caf::actor_registry& registry = system().registry();
  registry.inc_running();
  running_ = {nullptr, [&registry](void*) { registry.dec_running(); }};
}

void Actor::on_exit() {
  clean_up();
  running_.reset();
}

Monitor::Monitor(const caf::actor_addr& actor, std::function<void()> on_end) : actor_(actor) {
  if (const auto alive = caf::actor_cast<caf::actor>(actor)) {
    alive->attach(std::make_unique<EndHook>(this, std::move(on_end)));
  } else {
    on_end();
  }
}

Monitor::~Monitor() {
  if (const auto alive = caf::actor_cast<caf::actor>(actor_))
    alive->detach({caf::attachable::token::anonymous, this});
}

}  // namespace pinion::actors
