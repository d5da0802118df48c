#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/circuit_graph.hpp>
#include <pinion/config.hpp>
#include <pinion/future.hpp>
#include <pinion/profile.hpp>
#include <pinion/request.hpp>
#include <string>
#include <vector>

namespace pinion {

namespace actors {
class SupervisorLink;
}

/// Asks for fields as the steps of any caller arrive at their times.
struct Subscriber {
  std::vector<Recording> recordings{};
  /// Gets the samples in order, those of some times at once. It holds the run back if it is slow.
  std::function<void(const Reply&)> receive{};
  /// Keeps a function that waits, as for a disk, off the shared threads whatever the switches say.
  bool own_thread = false;
};

/// Where a simulation is to run. The members are the switches of those names.
struct Placement {
  std::vector<unsigned> devices{};
  std::vector<std::string> workers{};
  Partition partition = Partition::automatic;
};

/// Keeps a subscriber's function in use, until it is cancelled or destroyed.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  Subscription(Subscription&&) = default;
  Subscription& operator=(Subscription&&) = default;

  /// No delivery starts after this. Unless called from a callback, it waits for one that has
  /// started.
  void cancel() { registration_.reset(); }

 private:
  friend class Simulation;
  std::shared_ptr<void> registration_;
};

/// A running circuit. Any thread may call it. Steps, sets, writes and resets take effect in the
/// order sent. A read waits for the earlier requests of its own thread, but not for those of
/// others. A callback may use only the calls that return a `Future`.
///
/// Copies share one simulation, which ends with the last of them; no callback runs after that. It
/// may outlive its `Runtime`.
class Simulation {
 public:
  /// The call that most others wrap. A request that is refused changes nothing.
  Future<Reply> submit(Request request) const;

  /// Returns the time reached, once the callbacks for it have returned. That is earlier than asked
  /// for if `stop` intervenes or a sensor ends.
  std::int64_t step(std::int64_t count = 1) const;
  Future<std::int64_t> step_async(std::int64_t count = 1) const;
  /// Starts stepping in the background, until `stop`, `reset`, a failure or the end of a sensor.
  /// Other requests are served between its batches.
  void run() const;
  Future<void> run_async() const;
  /// Waits for the background run, if there is one, to end. Returns the time reached.
  std::int64_t wait() const;
  Future<std::int64_t> wait_async() const;
  /// Ends the run, cancels all pending steps, and returns the time reached.
  std::int64_t stop() const;
  Future<std::int64_t> stop_async() const;
  /// Returns to time 0, with initial values computed from the current params.
  void reset() const;
  Future<void> reset_async() const;

  /// The params, states and sensors at the present time. Like a read, it can be taken during a run.
  Checkpoint checkpoint() const;
  Future<Checkpoint> checkpoint_async() const;
  /// The same for `save_checkpoint`, but states of 64 MiB and more stay on the devices, behind
  /// `read_rows`. Nothing may step or write until it is saved. It keeps the simulation alive.
  Checkpoint checkpoint_in_place() const;

  /// Like a reset, but to a checkpoint's time and values. Sensors and actuators, which have fired
  /// for that time, go on with the next.
  void restore(Checkpoint checkpoint) const;
  Future<void> restore_async(Checkpoint checkpoint) const;

  /// Goes on with other devices, after the steps that were sent before it. A background run pauses,
  /// and callbacks notice nothing. If it throws, the simulation stays where it was. One that has
  /// failed can move too, and still needs a reset or a restore.
  void move_to(const Placement& placement) const;

  /// Changes a param.
  void set(const std::string& name, Array value) const;
  Future<void> set_async(const std::string& name, Array value) const;
  /// Replaces the value of a state or sensor.
  void write(const std::string& name, Array value) const;
  Future<void> write_async(const std::string& name, Array value) const;
  /// The value of a state, param, sensor or probe.
  Array read(const std::string& name) const;
  Future<Array> read_async(const std::string& name) const;
  /// Several, from the same time.
  std::vector<Array> read_many(std::vector<std::string> names) const;
  Future<std::vector<Array>> read_many_async(std::vector<std::string> names) const;

  /// Gives a field to `receive` at each multiple of `every`, the present time included.
  Subscription subscribe(const std::string& field, std::int64_t every,
                         std::function<void(const Sample&)> receive) const;
  Future<Subscription> subscribe_async(const std::string& field, std::int64_t every,
                                       std::function<void(const Sample&)> receive) const;
  Subscription subscribe(Subscriber subscriber) const;
  Future<Subscription> subscribe_async(Subscriber subscriber) const;

  std::int64_t time() const;
  Future<std::int64_t> time_async() const;
  Status status() const;
  Future<Status> status_async() const;
  /// The times of the build so far and, if a switch asks for a profile or a trace, of the kernels.
  /// It never waits.
  Profile profile() const;

  /// What can be read.
  const std::vector<FieldInfo>& fields() const;
  CircuitGraph graph() const;

 private:
  friend class actors::SupervisorLink;
  explicit Simulation(std::shared_ptr<actors::SupervisorLink> link) : link_(std::move(link)) {}

  std::shared_ptr<actors::SupervisorLink> link_;
};

}  // namespace pinion
