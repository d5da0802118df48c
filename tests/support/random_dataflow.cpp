#include <random>

#include "tests/support/host_code.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {

Circuit random_dataflow(unsigned seed, std::int64_t side) {
  std::mt19937 random(seed);
  Circuit circuit;
  const State u = circuit.state("u", circuit.uniform({side, side}, seed));
  const State v = circuit.state("v", 1 - u);
  const State before = circuit.state("before", u);
  std::vector<Field> made{u, v, before};
  const auto any = [&] { return made[random() % made.size()]; };
  const unsigned kinds = seed % 3 == 0 ? 5 : 7;
  for (int link = 0; link < 24; ++link) {
    const Field x = random() % 2 == 0 ? made.back() : any();
    const Field y = any();
    switch (random() % kinds) {
      case 0: made.push_back(0.5 * (x + y)); break;
      case 1: made.push_back(0.5 * (flip(x) + y)); break;
      case 2: made.push_back(x - field_reduce_max(y) / 4); break;
      case 3: made.push_back(x + 0.1 * laplacian(x, Border::cyclic)); break;
      case 4: made.push_back(link % 8 == 0 ? x - field_reduce_median(y) / 4 : transpose(x)); break;
      default: made.push_back(on_host("link", x, [](double value) { return 0.9 * value; }));
    }
  }
  const auto mix = [&] {
    Field total = made.back();
    for (int term = 0; term < 5; ++term) total = total + any();
    return total / 6;
  };
  u.set_next(mix());
  v.set_next(mix());
  before.set_next(u);
  circuit.probe("watched", mix());
  return circuit;
}

}  // namespace pinion::testing
