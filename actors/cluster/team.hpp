// Several devices as one, free of threads and of CAF: it divides each batch among the members, and
// joins their answers.
#pragma once

#include <deque>

#include "actors/base/protocol.hpp"
#include "actors/cluster/spread.hpp"

namespace pinion::actors {

class Team {
 public:
  Team(const Plan& whole, const Spread& spread);

  /// No member has channels. Their fields are cut and joined here.
  const ChannelMemory& channel_memory() const { return memory_; }

  /// One for each member.
  std::vector<Batch> divide(Batch batch);
  /// Returns the answer to the oldest batch, if this was the last that it lacked.
  std::optional<BatchDone> join(std::size_t member, BatchDone done);

 private:
  /// Points of one plane, on their way from the members that are their homes.
  struct Collection {
    Shape counts{};
    /// In the order of their rows.
    std::vector<std::size_t> members{};
  };

  /// Planes for the supervisor, or else for a channel.
  struct Reading {
    std::vector<Collection> planes{};
    std::optional<Transfer> transfer{};
  };

  template <class Run>
  void divide(const Run& run) {
    give_all(run);
  }
  void divide(const WritePlane& write);
  void divide(const ReadField& read);

  void divide(const Transfer& transfer);
  void give_all(const Command& command);
  Collection collect(RegisterId id, StridedBox part);

  View view_of(const Transfer& transfer) const;
  Spans join_spans(std::vector<BatchDone>& answers) const;

  const Plan& whole_;
  const Spread& spread_;
  ChannelMemory memory_;
  /// While a batch is divided.
  std::vector<Batch> parts_;
  /// For each batch under way.
  std::deque<std::vector<Reading>> readings_;
  /// For each member.
  std::vector<std::deque<BatchDone>> answers_;
};

}  // namespace pinion::actors
