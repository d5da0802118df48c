#include "actors/base/turns.hpp"

#include <algorithm>

namespace pinion::actors {

bool Turns::take(Member member, std::function<void()> wake) {
  // A simulation whose batch is stuck must not stop the others.
  constexpr double longest_turn_seconds = 0.5;
  const std::scoped_lock lock(mutex_);
  Account& own = accounts_[member];
  if (own.batches == 0 && !own.wake) own.used_seconds = std::max(own.used_seconds, clock_);
  const bool must_wait = std::ranges::any_of(accounts_, [&](const auto& entry) {
    const auto& [other, account] = entry;
    if (other == member) return false;
    if (account.batches > 0) return account.since_progress.seconds() < longest_turn_seconds;
    return account.wake && account.used_seconds < own.used_seconds;
  });
  own.wake = must_wait ? std::move(wake) : nullptr;
  if (must_wait) return false;
  if (own.batches++ == 0) own.since_progress = {};
  clock_ = own.used_seconds;
  return true;
}

void Turns::give_back(Member member, double seconds) {
  const std::scoped_lock lock(mutex_);
  Account& own = accounts_[member];
  own.used_seconds += seconds;
  own.since_progress = {};
  if (--own.batches == 0) wake_next();
}

void Turns::leave(Member member) {
  const std::scoped_lock lock(mutex_);
  if (accounts_.erase(member) > 0) wake_next();
}

void Turns::wake_next() const {
  const Account* next = nullptr;
  for (const auto& [member, account] : accounts_) {
    const bool is_idle = account.wake && account.batches == 0;
    if (is_idle && (next == nullptr || account.used_seconds < next->used_seconds)) next = &account;
  }
  if (next != nullptr) next->wake();
}

}  // namespace pinion::actors
