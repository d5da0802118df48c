// Proves plans safe, without any of the allocator's reasoning: it follows each value from its write
// to its reads, and asks whether any order of execution puts another write between them.
#include <bitset>
#include <random>

#include "allocation/allocate.hpp"
#include "tests/support/host_code.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {
namespace {

using optimizer::KernelCircuit;
using optimizer::Register;

enum class Queue : std::uint8_t { in_order, out_of_order };

class Checker {
 public:
  Checker(const Plan& plan, Queue queue) : plan_(plan), queue_(queue), buffer_of_(plan.buffer_of) {
    const std::size_t start = add_action({});
    for (RegisterId id = 0; id < plan.circuit.registers.size(); ++id) {
      if (plan.circuit.registers[id].kind == Register::lasting) write(start, id);
    }
  }

  /// A phase starts once the one before has ended. Within it, a task follows those that give it
  /// values. An in-order queue adds the order of the list, unless CPU kernels hold some tasks back.
  void run(PhaseId id) {
    const optimizer::Phase& phase = plan_.circuit.phases[id];
    run_tasks(phase, 0, phase.tasks.size());
    const std::size_t end = add_action(all_so_far());
    for (RegisterId result : phase.results) note_read(end, result);

    const auto sources = source_;
    const auto buffers = buffer_of_;
    for (const auto& [to, from] : phase.buffer_swaps) source_[to] = sources.at(from);
    for (const auto& [to, from] : plan_.rotations[id]) buffer_of_[to] = buffers[from];
    for (const auto& [to, from] : phase.buffer_swaps) note_read(end, to);
  }

  /// The reads that some order could spoil.
  int hazards() const {
    int found = misfits_;
    for (const auto& [reader, writer, buffer] : reads_) {
      const std::vector<std::size_t>& writers = writers_.at(buffer);
      found +=
          std::ranges::count(writers, writer) != 1 ||
          std::ranges::any_of(writers, [&, reader = reader, writer = writer](std::size_t other) {
            return other != writer && !before_[writer][other] && !before_[other][reader];
          });
    }
    return found;
  }

 private:
  using Actions = std::bitset<2048>;

  Actions all_so_far() const { return ~Actions() >> (Actions().size() - before_.size()); }

  /// The bounds of a loop wait for all earlier work. Loops take 0, 1 and 2 passes in turn.
  void run_tasks(const optimizer::Phase& phase, std::size_t first, std::size_t end) {
    Actions awaited = all_so_far();
    const bool has_host = std::ranges::any_of(
        phase.tasks, [&](const optimizer::Task& task) { return plan_.circuit.calls_host(task); });
    for (std::size_t k = first; k < end; ++k) {
      const optimizer::Task& task = phase.tasks[k];
      const bool is_ordered = task.bounds_loop() || (queue_ == Queue::in_order && !has_host);
      Actions before = is_ordered ? all_so_far() : awaited;
      for (RegisterId read : task.reads)
        (before |= before_[source_.at(read)]).set(source_.at(read));
      const std::size_t action = add_action(before);
      for (RegisterId read : task.reads) note_read(action, read);
      for (RegisterId written : task.writes) write(action, written);
      if (!task.bounds_loop()) continue;

      for (int passes = ++loops_ % 3; passes > 0; --passes) {
        run_tasks(phase, k + 1, phase.end_of_loop(k));
        for (const auto& [to, from] : plan_.circuit.loops[task.subject].buffer_swaps) {
          source_[to] = source_.at(from);
          std::swap(buffer_of_[to], buffer_of_[from]);
        }
      }
      k = phase.end_of_loop(k);
      awaited = all_so_far();
    }
  }

  std::size_t add_action(const Actions& before) {
    before_.push_back(before);
    return before_.size() - 1;
  }

  void note_read(std::size_t action, RegisterId id) {
    writers_[buffer_of_[id]];
    reads_.emplace_back(action, source_.at(id), buffer_of_[id]);
  }

  void write(std::size_t action, RegisterId id) {
    source_[id] = action;
    writers_[buffer_of_[id]].push_back(action);
    misfits_ += plan_.buffer_bytes[buffer_of_[id]] <
                plan_.circuit.target.buffer_bytes(plan_.circuit.registers[id].shape);
  }

  const Plan& plan_;
  Queue queue_;
  std::vector<allocation::BufferId> buffer_of_;
  /// For each action, those that are sure to have ended before it starts.
  std::vector<Actions> before_;
  std::map<RegisterId, std::size_t> source_;
  std::map<allocation::BufferId, std::vector<std::size_t>> writers_;
  std::vector<std::tuple<std::size_t, std::size_t, allocation::BufferId>> reads_;
  int misfits_ = 0;
  int loops_ = 0;
};

/// Over a reset, and then steps of any length with probes and refreshes between them.
int hazards_of(const Plan& plan, Queue queue) {
  const KernelCircuit& circuit = plan.circuit;
  std::mt19937 random(1);
  Checker checker(plan, queue);
  for (PhaseId id : {KernelCircuit::initialise, KernelCircuit::refresh, KernelCircuit::prime})
    checker.run(id);
  for (int turn = 0; turn < 4; ++turn) {
    checker.run(circuit.step_phases[random() % circuit.step_phases.size()]);
    const auto other = static_cast<PhaseId>(1 + random() % (circuit.phases.size() - 1));
    if (circuit.is_in_use(other)) checker.run(other);
  }
  return checker.hazards();
}

/// The rule of Cog 4.1.47 to 4.3.5: whatever was launched earlier has finished.
class LegacyLatches final : public allocation::LatchAllocator {
 public:
  allocation::Latches allocate(const KernelCircuit& circuit) const override {
    KernelCircuit trusting = circuit;
    for (optimizer::Phase& phase : trusting.phases) phase.calls_host = false;
    return allocation::InOrderLatches().allocate(trusting);
  }
};

/// `late` has the CPU kernel wait for the convolution.
Circuit three_kernels(bool late) {
  Circuit circuit;
  const State in = circuit.state("in", circuit.uniform({64, 64}, 1));
  const Field a = in + 1;
  const Field b = convolve(a, circuit.uniform({5, 5}, 2) / 25, Border::cyclic);
  const Field c = on_host("cpu_op", late ? b : in, [](double value) { return -value; });
  in.set_next(b + c);
  return circuit;
}

std::string legacy_warnings(const Circuit& circuit, bool is_checked = true) {
  Config config = interpreter_config();
  config.check_legacy_buffer_sharing = is_checked;
  const CapturedLog log(config);
  Runtime(config).describe(circuit);
  return log.text();
}

}  // namespace

TEST_CASE("no order that a queue and the actors allow lets two live registers meet") {
  int unsafe_on_the_wrong_queue = 0;
  int unsafe_by_the_legacy_rule = 0;
  for (const unsigned seed : seeds(40)) {
    CAPTURE(seed);
    for (const Circuit& circuit :
         {random_dataflow(seed, 32),
          random_circuit(seed, seed % 4 < 2 ? Reach::global : Reach::local)}) {
      Config config{.optimize = seed % 2 == 0};
      const Plan in_order = plan_for(circuit, cpu_target(), config);
      CHECK(hazards_of(in_order, Queue::in_order) == 0);
      config.out_of_order_execution = true;
      CHECK(hazards_of(plan_for(circuit, cpu_target(), config), Queue::out_of_order) == 0);
      CHECK(hazards_of(allocate(in_order.circuit, allocation::PrivateLatches()),
                       Queue::out_of_order) == 0);

      unsafe_on_the_wrong_queue += hazards_of(in_order, Queue::out_of_order) > 0;
      unsafe_by_the_legacy_rule +=
          hazards_of(allocate(in_order.circuit, LegacyLatches()), Queue::in_order) > 0;
    }
  }
  CHECK(unsafe_on_the_wrong_queue > 0);
  CHECK(unsafe_by_the_legacy_rule > 0);
}

TEST_CASE("the checker sees a fault that shows only across steps") {
  Plan plan = plan_for(model_from("state u = zeros([8])\nu <== flip(u) + 1").circuit, cpu_target());
  CHECK(hazards_of(plan, Queue::in_order) == 0);
  plan.rotations[plan.circuit.step_phases[0]].pop_back();
  CHECK(hazards_of(plan, Queue::in_order) > 0);
}

TEST_CASE("the three kernels that broke old Cog are safe, and are flagged") {
  const Circuit circuit = three_kernels(false);
  const Snapshot expected = run(circuit, interpreter_config(), 3);
  for (const bool is_out_of_order : {false, true}) {
    Config config = device_config();
    config.optimize = false;
    config.out_of_order_execution = is_out_of_order;
    CHECK(hazards_of(plan_for(circuit, cpu_target(), config),
                     is_out_of_order ? Queue::out_of_order : Queue::in_order) == 0);
    check_close(run(circuit, config, 3), expected, 1e-5);
  }
  check_mentions(legacy_warnings(circuit), {"warning", "'cpu_op'", "4.1.47 to 4.3.5"});
  CHECK(legacy_warnings(circuit, false).empty());
  CHECK(legacy_warnings(three_kernels(true)).empty());
}

TEST_CASE("a CPU kernel beside a filter of a state, or beside fused work, was safe in old Cog") {
  for (const Border border : {Border::zero, Border::cyclic}) {
    Circuit circuit;
    const State in = circuit.state("in", circuit.zeros({64, 64}));
    const Field b = convolve(in, circuit.uniform({5, 5}, 2), border) + sin(in + 1);
    in.set_next(b + on_host("cpu_op", in, [](double value) { return value; }));
    CHECK(legacy_warnings(circuit).empty());
  }
}

}  // namespace pinion::testing
