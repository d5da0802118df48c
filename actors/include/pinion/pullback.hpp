// Vector-Jacobian products through a run, for programs that embed one in a larger derivative.
// `Simulation::gradient` is the simpler way to the gradient of a loss.
#pragma once

#include <memory>
#include <pinion/derivative_query.hpp>
#include <pinion/gradient.hpp>
#include <pinion/runtime.hpp>

namespace pinion {

/// Values of a field by the number of steps since a run's start. One that is missing is zero.
using Frames = std::map<std::int64_t, Array>;

/// A circuit's adjoint, which keeps its kernels and memory between runs. Use it from one thread at
/// a time. The cotangent of a complex number here is ∂/∂x + i·∂/∂y.
class Pullback {
 public:
  /// One run. Each member has an entry for each name in the query's list of the same name.
  struct Run {
    std::int64_t first_time = 0;
    std::int64_t steps = 0;
    /// A param that is missing has its declared value.
    std::map<std::string, Array> params{};
    std::map<std::string, StoredArray> given{};
    std::map<std::string, Frames> series{};
    /// These two hold cotangents.
    std::map<std::string, StoredArray> outputs{};
    std::map<std::string, Frames> recorded{};
  };

  struct Result {
    /// The outputs, if the query wants their values.
    std::map<std::string, StoredArray> values{};
    /// The cotangents of `wrt`. That of a series has a first axis over its `steps + 1` times.
    std::map<std::string, StoredArray> wrt{};
    GradientReport report{};
  };

  /// Derives the adjoint, and refuses a path through an operator that has no derivative. It ignores
  /// the circuit's actuators, and the functions of its sensors.
  Pullback(const Runtime& runtime, const Circuit& circuit, DerivativeQuery query);
  Pullback(Pullback&&) noexcept;
  Pullback& operator=(Pullback&&) noexcept;
  ~Pullback();

  const DerivativeQuery& query() const;
  /// Returns what the report of a run of so many steps would say, but for its times.
  GradientReport plan(std::int64_t steps, const GradientOptions& options = {});
  Result run(const Run& run, const GradientOptions& options = {});

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pinion
