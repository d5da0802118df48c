// The way to a supervisor actor, for code that does not include CAF.
#pragma once

#include <memory>

#include "actors/compile.hpp"
#include "actors/protocol.hpp"

namespace pinion::actors {

class ActorSystem;

std::shared_ptr<ActorSystem> make_actor_system(const Config& config);

using MakeExecutor = std::function<std::unique_ptr<Executor>(const Compiled&)>;

/// Owns a supervisor, and a share of the system that it runs in.
class SupervisorLink {
 public:
  SupervisorLink(std::shared_ptr<ActorSystem> system, Compiled compiled,
                 MakeExecutor make_executor = &Compiled::make_executor);
  ~SupervisorLink();
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  void send(Submission submission) const;
  void send(StopOrder order) const;
  /// Waits for the supervisor's report.
  Report report() const;

  const std::vector<FieldInfo>& fields() const { return fields_; }

 private:
  struct Handle;

  std::shared_ptr<ActorSystem> system_;
  std::vector<FieldInfo> fields_;
  std::unique_ptr<Handle> supervisor_;
};

}  // namespace pinion::actors
