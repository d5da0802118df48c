#include "allocation/latches.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <optional>

namespace pinion::allocation {
namespace {

using optimizer::KernelCircuit;
using optimizer::Register;
using optimizer::RegisterId;

using Tasks = boost::dynamic_bitset<>;

class LatchPool {
 public:
  /// Frees every latch, at the start of a phase with this many tasks.
  void begin_phase(std::size_t tasks) {
    for (Latch& latch : latches_) latch.users = Tasks(tasks);
  }

  /// Returns a latch for a register that the tasks in `users` write and read. Of the latches whose
  /// previous users are all `finished`, it takes the smallest that is big enough, or else the
  /// largest that can grow. If none suits, it adds one.
  std::size_t take(std::int64_t bytes, const Tasks& users, const Tasks& finished) {
    const auto size_mismatch = [&](const Latch& latch) {
      return std::pair(latch.largest < bytes, std::abs(latch.largest - bytes));
    };
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < latches_.size(); ++k) {
      const Latch& latch = latches_[k];
      // If registers of very different sizes shared a latch, a small phase would allocate a large
      // buffer.
      const bool suits = latch.largest <= 4 * bytes && bytes <= 4 * latch.smallest &&
                         latch.users.is_subset_of(finished);
      if (suits && (!best || size_mismatch(latch) < size_mismatch(latches_[*best]))) best = k;
    }
    if (!best) {
      best = latches_.size();
      latches_.push_back({bytes, bytes});
    }
    Latch& latch = latches_[*best];
    latch = {std::min(latch.smallest, bytes), std::max(latch.largest, bytes), users};
    return *best;
  }

  std::vector<std::int64_t> sizes() const {
    std::vector<std::int64_t> bytes(latches_.size());
    std::ranges::transform(latches_, bytes.begin(), &Latch::largest);
    return bytes;
  }

 private:
  struct Latch {
    std::int64_t smallest;
    std::int64_t largest;
    Tasks users{};
  };

  std::vector<Latch> latches_;
};

/// Returns, for each task, the tasks that have finished before it starts. Each set has one extra
/// bit, which stands for the reader of the phase's results.
std::vector<Tasks> earlier_tasks(const optimizer::Phase& phase, bool is_in_order) {
  std::vector<Tasks> earlier;
  for (const std::vector<std::size_t>& dependencies : phase.dependencies()) {
    Tasks before(phase.tasks.size() + 1);
    if (is_in_order) before.set(0, earlier.size(), true);
    for (std::size_t task : dependencies) (before |= earlier[task]).set(task);
    earlier.push_back(std::move(before));
  }
  return earlier;
}

/// A register that a loop carries may have either of two buffers, and so needs both while it lives.
optimizer::RegisterIds with_partners(optimizer::RegisterIds ids,
                                     const std::map<RegisterId, RegisterId>& partners) {
  for (std::size_t k = ids.size(); k-- > 0;) {
    if (partners.contains(ids[k])) ids.push_back(partners.at(ids[k]));
  }
  return ids;
}

Latches share_latches(const KernelCircuit& circuit, bool is_in_order) {
  const std::map<RegisterId, RegisterId> partners = circuit.loop_partners();
  Latches latches;
  LatchPool pool;
  for (const optimizer::Phase& phase : circuit.phases) {
    const std::size_t count = phase.tasks.size();
    std::map<RegisterId, std::vector<std::size_t>> users_of;
    for (RegisterId result : phase.results) users_of[result].push_back(count);
    for (std::size_t task = 0; task < count; ++task) {
      for (RegisterId id : phase.tasks[task].reads) users_of[id].push_back(task);
      for (RegisterId id : phase.tasks[task].writes) users_of[id].push_back(task);
    }
    const std::vector<Tasks> earlier = earlier_tasks(phase, is_in_order && !phase.calls_host);
    pool.begin_phase(count + 1);
    for (std::size_t task = 0; task < count; ++task) {
      for (RegisterId id : with_partners(phase.tasks[task].writes, partners)) {
        const Register& written = circuit.registers[id];
        // A slab is written by several tasks, and the first of them takes the latch.
        if (written.kind != Register::temporary || latches.latch_of.contains(id)) continue;
        const std::int64_t bytes = circuit.buffer_bytes(id);
        // Within a resident kernel, writing over a latch would make all groups wait.
        constexpr std::int64_t max_unshared_bytes = 16 << 10;
        const bool stays_taken = !phase.resident_kernels.empty() && bytes <= max_unshared_bytes;
        Tasks users(count + 1);
        for (RegisterId sharer : with_partners({id}, partners)) {
          for (std::size_t user : users_of[sharer]) users.set(user);
        }
        if (stays_taken) users.set(count);
        latches.latch_of[id] = pool.take(bytes, users, earlier[task]);
      }
    }
  }
  latches.bytes = pool.sizes();
  return latches;
}

}  // namespace

Latches PrivateLatches::allocate(const KernelCircuit& circuit) const {
  Latches latches;
  for (RegisterId id = 0; id < circuit.registers.size(); ++id) {
    if (circuit.registers[id].kind != Register::temporary) continue;
    latches.latch_of[id] = latches.bytes.size();
    latches.bytes.push_back(circuit.buffer_bytes(id));
  }
  return latches;
}

Latches InOrderLatches::allocate(const KernelCircuit& circuit) const {
  return share_latches(circuit, true);
}

Latches OutOfOrderLatches::allocate(const KernelCircuit& circuit) const {
  return share_latches(circuit, false);
}

}  // namespace pinion::allocation
