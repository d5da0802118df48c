#pragma once

#include <memory>
#include <mutex>
#include <pinion/runtime.hpp>

#include "actors/turns.hpp"

namespace caf {
class actor_system;
}

namespace pinion::actors {

/// What the simulations of a runtime share.
class Commons {
 public:
  explicit Commons(unsigned scheduler_threads) : scheduler_threads_(scheduler_threads) {}
  static Commons& of(const Runtime& runtime) { return *runtime.commons_; }

  /// It starts when it is first needed, and ends with the last pointer, once its actors have.
  std::shared_ptr<caf::actor_system> system();
  const std::shared_ptr<Turns>& turns() const { return turns_; }

 private:
  unsigned scheduler_threads_;
  std::once_flag has_started_;
  std::shared_ptr<caf::actor_system> system_;
  std::shared_ptr<Turns> turns_ = std::make_shared<Turns>();
};

}  // namespace pinion::actors
