// Fits the weights of the GPU cost model to the timings of `pinion-sweep`, and prints its errors.
//   pinion-fit ROUNDS FILE... [-- HELD_OUT_FILE...]
// With 0 rounds it judges the present weights. It prints each kernel if ROUNDS is negative.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <list>
#include <random>

#include "allocation/plan.hpp"
#include "apps/bench/timing.hpp"
#include "optimizer/tiling/gpu_cost.hpp"
#include "tools/timings.hpp"

namespace pinion::tools {
namespace {

using optimizer::GpuCost;
using optimizer::GpuWeights;
using optimizer::Target;
using Weights = std::array<double, sizeof(GpuWeights) / sizeof(double)>;

/// What the driver's own timer shows for a kernel that does nothing.
constexpr double empty_seconds = 4.5e-6;

struct TimedTile {
  optimizer::Tile tile;
  optimizer::PatchWork work;
  optimizer::Exchange exchange;
  double seconds;
  double registers;
};

/// One kernel, and its times in several tiles.
struct TimedKernel {
  std::string name;
  optimizer::Kernel kernel;
  Target target;
  optimizer::Pipeline pipeline = find_stages(kernel, target);
  GpuCost cost{kernel, pipeline, target};
  std::vector<TimedTile> tiles{};

  double estimate(const TimedTile& timed) const {
    return empty_seconds + cost.seconds(timed.tile, timed.work, timed.exchange);
  }
  double best_seconds() const {
    return std::ranges::min_element(tiles, {}, &TimedTile::seconds)->seconds;
  }
  const TimedTile& choice() const {
    return *std::ranges::min_element(tiles, {},
                                     [&](const TimedTile& timed) { return estimate(timed); });
  }
};

using TimedKernels = std::list<TimedKernel>;

void read_into(TimedKernels& all, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  cereal::PortableBinaryInputArchive archive(file);
  while (file.peek() != EOF) {
    Timing timing;
    archive(timing);
    const optimizer::KernelCircuit circuit = allocation::deserialise(timing.plan).circuit;
    const std::string name = fmt::format("{} {}", timing.model, timing.kernel);
    if (all.empty() || all.back().name != name)
      all.emplace_back(name, circuit.kernels.at(0), circuit.target);
    TimedKernel& timed = all.back();
    const optimizer::Tile& tile = circuit.kernels[0].tile;
    const auto reads = find_neighbour_reads(timed.pipeline, tile);
    timed.tiles.push_back({tile, timed.cost.work_of(tile, reads),
                           plan_exchange(timed.pipeline, reads, tile, timed.target), timing.seconds,
                           timing.registers});
  }
}

/// Errors count most near a kernel's best tile, since only those tiles matter. Errors that all of a
/// kernel's tiles share count less, since they do not affect the choice among them.
double loss_of(const TimedKernel& timed) {
  const auto robust = [](double error) { return std::sqrt(error * error + 0.01); };
  const double best = timed.best_seconds();
  std::vector<std::pair<double, double>> errors;
  double total_weight = 0;
  double bias = 0;
  double loss = 0;
  for (const TimedTile& tile : timed.tiles) {
    const double estimate = timed.estimate(tile);
    const double weight = std::pow(best / std::min(tile.seconds, std::max(estimate, best)), 2);
    errors.emplace_back(weight, std::log(estimate / tile.seconds));
    total_weight += weight;
    bias += weight * errors.back().second;
    const double registers = std::min(timed.cost.registers(tile.tile, tile.work),
                                      GpuCost::registers_allowed(element_count(tile.tile.items)));
    if (tile.registers > 0) loss += 0.4 * weight * robust(std::log(registers / tile.registers));
  }
  for (const auto& [weight, error] : errors)
    loss += weight * (robust(error) + robust(error - bias / total_weight));
  // The timer's own noise is a good part of a short kernel's time.
  const double trust = 1 - empty_seconds / (best + empty_seconds);
  return trust * std::sqrt(timed.tiles.size()) *
         (loss / total_weight + 2 * std::log(timed.choice().seconds / best));
}

void use(const Weights& weights, TimedKernels& all) {
  for (TimedKernel& timed : all) timed.target.weights = std::bit_cast<GpuWeights>(weights);
}

/// Changes a few weights at random, and keeps each change that helps. A weak pull towards the
/// present weights holds those that the timings say little about.
Weights fit(TimedKernels& all, int rounds) {
  const auto start = std::bit_cast<Weights>(GpuWeights{});
  const auto loss = [&](const Weights& weights) {
    use(weights, all);
    double sum = 0;
    for (const TimedKernel& timed : all) sum += loss_of(timed) / static_cast<double>(all.size());
    for (std::size_t k = 0; k < start.size(); ++k)
      sum += 0.001 * std::pow(std::log(weights[k] / start[k]), 2);
    return sum;
  };
  Weights best = start;
  double least = loss(best);
  std::mt19937 random(rounds);
  for (int round = 0; round < rounds; ++round) {
    Weights changed = best;
    std::lognormal_distribution<double> factor(0, 0.4 / static_cast<double>(1 << random() % 4));
    for (auto count = 1 + random() % 3; count > 0; --count)
      changed[random() % changed.size()] *= factor(random);
    if (const double found = loss(changed); found < least)
      std::tie(best, least) = std::pair(changed, found);
  }
  return best;
}

void print_kernel(const TimedKernel& timed) {
  fmt::print("{}: {} stages over {}\n", timed.name, timed.pipeline.stages.size(),
             to_string(timed.kernel.domain));
  std::vector<TimedTile> tiles = timed.tiles;
  std::ranges::sort(tiles, {}, &TimedTile::seconds);
  for (const TimedTile& tile : tiles) {
    fmt::print("  {:8.1f} us, expected {:8.1f}; {:3} registers, expected {:3.0f}; {}\n",
               1e6 * tile.seconds, 1e6 * timed.estimate(tile), tile.registers,
               timed.cost.registers(tile.tile, tile.work), to_string(tile.tile));
  }
}

void print_errors(const std::string& title, const TimedKernels& all) {
  std::vector<double> errors;
  std::vector<double> losses;
  for (const TimedKernel& timed : all) {
    for (const TimedTile& tile : timed.tiles)
      errors.push_back(100 * std::expm1(std::abs(std::log(timed.estimate(tile) / tile.seconds))));
    if (timed.tiles.size() > 1)
      losses.push_back(100 * (timed.choice().seconds / timed.best_seconds() - 1));
  }
  if (losses.empty()) return;
  fmt::print(
      "{}: {} timings of {} kernels. Error: median {:.0f}%, nine in ten under {:.0f}%. The chosen "
      "tile over the best: median {:.0f}%, nine in ten under {:.0f}%.\n",
      title, errors.size(), all.size(), bench::quantile(errors, 0.5), bench::quantile(errors, 0.9),
      bench::quantile(losses, 0.5), bench::quantile(losses, 0.9));
}

}  // namespace
}  // namespace pinion::tools

int main(int argc, char** argv) try {
  using namespace pinion::tools;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const int rounds = std::stoi(words.at(0));
  TimedKernels fitted;
  TimedKernels held_out;
  const auto mark = std::ranges::find(words, "--");
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (word != mark) read_into(word < mark ? fitted : held_out, *word);
  }
  const Weights weights = fit(fitted, rounds);
  use(weights, fitted);
  use(weights, held_out);
  if (rounds < 0) std::ranges::for_each(fitted, print_kernel);
  print_errors("Fitted", fitted);
  print_errors("Held out", held_out);
  fmt::print("The members of GpuWeights, in order: {:.3g}\n", fmt::join(weights, " "));
} catch (const std::exception& error) {
  std::fprintf(stderr, "pinion-fit: %s\n", error.what());
  return 1;
}
