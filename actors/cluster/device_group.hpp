// Makes several devices act as one: it divides each batch among the members, and joins their
// results. It uses neither threads nor CAF.
#pragma once

#include <deque>

#include "actors/base/protocol.hpp"
#include "actors/cluster/distribution.hpp"

namespace pinion::actors {

class DeviceGroup {
 public:
  DeviceGroup(const Plan& whole, const Distribution& distribution);

  /// The members have no channels, so the group holds this memory, and splits and joins its fields.
  const ChannelMemory& channel_memory() const { return memory_; }

  /// Returns one batch for each member.
  std::vector<Batch> divide(Batch batch);
  /// Records a member's result. Returns the result of the oldest batch once all members have
  /// finished it.
  std::optional<BatchDone> join(std::size_t member, BatchDone done);

 private:
  /// A read of one plane, whose parts will come from the members that own the cells.
  struct PendingRead {
    Shape counts{};
    /// The members that supply a part, each with the position of its part among the points read.
    std::vector<std::pair<std::size_t, Shape>> parts{};
  };

  /// The reads of one field's planes. They go to the channel of `transfer` if that is set, and
  /// otherwise to the supervisor.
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
  /// Each member's commands, while `divide` runs.
  std::vector<Batch> parts_;
  /// The probe whose planes are up to date because nothing has run since, and its time.
  std::optional<std::pair<std::uint32_t, std::int64_t>> observed_;
  /// The fields that each unfinished batch reads, oldest batch first.
  std::deque<std::vector<PendingField>> pending_fields_;
  /// For each member, the results that have not been joined yet.
  std::vector<std::deque<BatchDone>> results_;
};

}  // namespace pinion::actors
