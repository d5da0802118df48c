// Runs simulations on the ranks of an MPI job. docs/how-to/clusters.md describes how.
#pragma once

#include <chrono>
#include <memory>
#include <pinion/config.hpp>
#include <string>

namespace pinion {

namespace actors {
class MpiNetwork;
std::shared_ptr<MpiNetwork> network_of(const Ranks& ranks);
}  // namespace actors

/// This process's part in an MPI job. Rank 0 runs simulations, with this object as `Config::ranks`,
/// and every other rank lends them its devices. A process can have only one in its life.
class Ranks {
 public:
  /// Starts MPI, unless the program has, and waits for all ranks to do the same. A rank other than
  /// 0 lends the devices that its switches select, or answers with `refusal` if that is not empty.
  explicit Ranks(const Config& config, const std::string& refusal = {});
  /// Calls `end`.
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  unsigned rank() const;
  unsigned count() const;

  /// Returns whether rank 0 has ended the job within this time.
  bool wait_for_end(std::chrono::milliseconds time) const;
  /// Sends SIGTERM to rank 0, unless a rank has done so before.
  void interrupt() const;
  /// On rank 0, ends the job, after which its simulations fail. Any other rank waits for that.
  void end() const;

 private:
  friend std::shared_ptr<actors::MpiNetwork> actors::network_of(const Ranks& ranks);
  struct Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace pinion
