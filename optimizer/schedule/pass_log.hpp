#pragma once

#include <pinion/diagnostics.hpp>

#include "core/ir/rewrite.hpp"
#include "core/support/stopwatch.hpp"
#include "optimizer/schedule/fuse.hpp"

namespace pinion::optimizer {

/// Shows an observer, if there is one, what each pass has made.
class PassLog {
 public:
  explicit PassLog(PassObserver observer) : observer_(std::move(observer)) {}

  /// Names what the next passes work on.
  void begin(std::string part) { part_ = std::move(part); }
  void after(const char* pass, const ir::Computation& computation);
  void after(const char* pass, const std::vector<FusedKernel>& kernels);

 private:
  void tell(const char* pass, std::size_t nodes, std::function<std::string()> text);

  PassObserver observer_;
  std::string part_ = "circuit";
  Stopwatch since_last_;
};

}  // namespace pinion::optimizer
