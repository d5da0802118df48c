#pragma once

#include <pinion/diagnostics.hpp>

#include "core/ir/rewrite.hpp"
#include "core/support/stopwatch.hpp"
#include "optimizer/schedule/fuse.hpp"

namespace pinion::optimizer {

/// Shows an observer, if there is one, what each pass has made and how long it took.
class PassLog {
 public:
  explicit PassLog(PassObserver observer) : observer_(std::move(observer)) {}

  /// `part` is what the pass worked on: "circuit", or the name of a phase.
  void show(const char* pass, const std::string& part, const ir::Computation& computation);
  void show(const char* pass, const std::string& part, const std::vector<FusedKernel>& kernels);

 private:
  void notify(const char* pass, const std::string& part, std::size_t nodes,
              std::function<std::string()> text);

  PassObserver observer_;
  Stopwatch since_last_;
};

}  // namespace pinion::optimizer
