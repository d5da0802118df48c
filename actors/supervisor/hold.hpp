#pragma once

#include "actors/supervisor/supervisor_link.hpp"

namespace pinion::actors {

/// Gives work that runs outside the supervisor a place among its requests. From its turn until it
/// is released, nobody else can change the simulation.
class Hold {
 public:
  /// Takes the place, through `send` if that is given.
  Hold(std::shared_ptr<const SupervisorLink> link, bool needs_values,
       const SupervisorLink::Send& send = {});
  ~Hold() { release(); }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;

  /// Waits for the hold's turn, and returns the time then. It returns early if the hold is
  /// released.
  std::int64_t wait() { return turn_.get().time; }
  /// Returns the key with which a request passes the hold.
  const RequestKey& key() const { return key_; }
  /// Any thread may call this, and more than once.
  void release() const { link_->send({CancelMessage{key_.caller, key_.id}}); }

 private:
  std::shared_ptr<const SupervisorLink> link_;
  RequestKey key_;
  Future<Reply> turn_;
};

inline Hold::Hold(std::shared_ptr<const SupervisorLink> link, bool needs_values,
                  const SupervisorLink::Send& send)
    : link_(std::move(link)), key_{hold_caller, link_->new_id()} {
  Respond respond;
  std::tie(turn_, respond) = make_response(nullptr, std::identity{});
  LinkMessage message{HoldMessage{key_, needs_values, std::move(respond)}};
  send ? send(std::move(message)) : link_->send(std::move(message));
}

}  // namespace pinion::actors
