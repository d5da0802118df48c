#include "allocation/latches.hpp"

#include <algorithm>
#include <optional>

namespace pinion::allocation {
namespace {

using optimizer::KernelCircuit;
using optimizer::Register;
using optimizer::RegisterId;

class LatchPool {
 public:
  /// The smallest free latch that is big enough, or else the largest that can grow, or a new one.
  std::size_t take(std::int64_t bytes) {
    const auto regret = [&](const Latch& latch) {
      return std::pair(latch.largest < bytes, std::abs(latch.largest - bytes));
    };
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < latches_.size(); ++k) {
      const Latch& latch = latches_[k];
      // Tenants of very different sizes would make a small phase allocate a large buffer.
      const bool suits = latch.is_free && latch.largest <= 4 * bytes && bytes <= 4 * latch.smallest;
      if (suits && (!best || regret(latch) < regret(latches_[*best]))) best = k;
    }
    if (!best) {
      best = latches_.size();
      latches_.push_back({bytes, bytes});
    }
    Latch& latch = latches_[*best];
    latch = {std::min(latch.smallest, bytes), std::max(latch.largest, bytes)};
    return *best;
  }

  void release(std::size_t latch) { latches_[latch].is_free = true; }
  void release_all() {
    for (Latch& latch : latches_) latch.is_free = true;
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
    bool is_free = false;
  };

  std::vector<Latch> latches_;
};

}  // namespace

Latches PrivateLatches::allocate(const KernelCircuit& circuit) const {
  Latches latches;
  for (RegisterId id = 0; id < circuit.registers.size(); ++id) {
    if (circuit.registers[id].kind != Register::temporary) continue;
    latches.latch_of[id] = latches.bytes.size();
    latches.bytes.push_back(circuit.target.buffer_bytes(circuit.registers[id].shape));
  }
  return latches;
}

Latches InOrderLatches::allocate(const KernelCircuit& circuit) const {
  Latches latches;
  LatchPool pool;
  for (const optimizer::Phase& phase : circuit.phases) {
    std::map<RegisterId, int> readers_left;
    for (RegisterId result : phase.results) ++readers_left[result];
    for (const optimizer::Task& task : phase.tasks) {
      for (RegisterId id : task.reads) ++readers_left[id];
    }
    for (const optimizer::Task& task : phase.tasks) {
      for (RegisterId id : task.writes) {
        const Register& written = circuit.registers[id];
        if (written.kind == Register::temporary)
          latches.latch_of[id] = pool.take(circuit.target.buffer_bytes(written.shape));
      }
      for (RegisterId id : task.reads) {
        if (--readers_left[id] == 0 && latches.latch_of.contains(id))
          pool.release(latches.latch_of[id]);
      }
    }
    pool.release_all();
  }
  latches.bytes = pool.sizes();
  return latches;
}

}  // namespace pinion::allocation
