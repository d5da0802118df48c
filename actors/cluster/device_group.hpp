// Several devices as one, free of threads and of CAF: it divides each batch among the members, and
// joins their answers.
#pragma once

#include <deque>

#include "actors/base/protocol.hpp"
#include "actors/cluster/distribution.hpp"

namespace pinion::actors {

class DeviceGroup {
 public:
  DeviceGroup(const Plan& whole, const Distribution& distribution);

  /// No member has channels. Their fields are cut and joined here.
  const ChannelMemory& channel_memory() const { return memory_; }

  /// One for each member.
  std::vector<Batch> divide(Batch batch);
  /// Returns the answer to the oldest batch, if this was the last that it lacked.
  std::optional<BatchDone> join(std::size_t member, BatchDone done);

 private:
  /// Points of one plane, on their way from the members that are their homes.
  struct PendingRead {
    Shape counts{};
    /// In the order of their rows.
    std::vector<std::size_t> members{};
  };

  /// Planes for the supervisor, or else for a channel.
  struct PendingField {
    std::vector<PendingRead> planes{};
    std::optional<Transfer> transfer{};
  };

  template <class Run>
  void divide(const Run& run) {
    add_to_all(run);
  }
  void divide(const WritePlane& write);
  void divide(const ReadField& read);

  void divide(const Transfer& transfer);
  void add_to_all(const Command& command);
  PendingRead add_plane_reads(RegisterId id, StridedBox part);

  View view_of(const Transfer& transfer) const;
  Spans join_spans(std::vector<BatchDone>& results) const;

  const Plan& whole_;
  const Distribution& distribution_;
  ChannelMemory memory_;
  /// While a batch is divided.
  std::vector<Batch> parts_;
  /// For each batch under way.
  std::deque<std::vector<PendingField>> pending_fields_;
  /// For each member.
  std::vector<std::deque<BatchDone>> results_;
};

}  // namespace pinion::actors
