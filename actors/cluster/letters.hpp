// What the processes of one simulation say to each other. Each is a node; the supervisor's is node
// 0.
#pragma once

#include <map>

#include "actors/base/protocol.hpp"
#include "actors/cluster/station.hpp"

namespace pinion::actors {

/// Peers must have the same. A plan is that of one release, so the release is part of it.
std::string protocol_version();

struct Inquiry {
  Schedule schedule = Schedule::automatic;
  bool wants_speeds = false;
};

struct Offer {
  std::vector<Station> stations{};
  /// Empty unless the worker could not ask its devices.
  std::string failure{};
};

struct Assignment {
  std::uint32_t member = 0;
  /// Its number in the worker.
  unsigned device = 0;
  std::shared_ptr<const Plan> share{};
};

/// Has a worker start its members.
struct Enlistment {
  std::map<std::string, std::string> switches{};
  /// By node.
  std::vector<std::string> addresses{};
  /// The worker's own.
  std::uint32_t node = 0;
  /// By member.
  std::vector<std::uint32_t> nodes{};
  std::vector<Assignment> assignments{};
};

/// Those that decide how kernels are built and timed. All others are the worker's own.
std::map<std::string, std::string> switches_for_workers(const Config& config);

struct ForMember {
  std::uint32_t member = 0;
  Batch batch{};
};

struct FromMember {
  std::uint32_t member = 0;
  std::variant<BatchDone, DeviceFailed> news{};
  /// When it was sent, on the clock of its spans.
  double clock = 0;
};

using Letter = std::variant<Inquiry, Offer, Enlistment, ForMember, FromMember, Parcels>;

std::string serialise(const Letter& letter);
Letter deserialise_letter(std::string bytes);

}  // namespace pinion::actors
