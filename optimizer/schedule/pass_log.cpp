#include "optimizer/schedule/pass_log.hpp"

#include <fmt/format.h>

#include "core/ir/print.hpp"

namespace pinion::optimizer {

void PassLog::after(const char* pass, const ir::Computation& computation) {
  if (!observer_) return;
  tell(pass, needed_by(computation.graph, computation.roots).size(),
       [&] { return to_text(computation.graph, computation.roots); });
}

void PassLog::after(const char* pass, const std::vector<FusedKernel>& kernels) {
  if (!observer_) return;
  std::size_t nodes = 0;
  for (const FusedKernel& fused : kernels)
    nodes += fused.is_call ? fused.writes.size() : fused.kernel.graph.size();
  tell(pass, nodes, [&] {
    std::string text;
    for (const auto& [kernel, reads, writes, is_call] : kernels) {
      text +=
          fmt::format("{} ({}) -> ({})\n{}", is_call ? "call" : "kernel", fmt::join(reads, ", "),
                      fmt::join(writes, ", "), to_text(kernel.graph, kernel.outputs));
    }
    return text;
  });
}

void PassLog::tell(const char* pass, std::size_t nodes, std::function<std::string()> text) {
  observer_({pass, part_, since_last_.seconds(), nodes, std::move(text)});
  since_last_ = {};
}

}  // namespace pinion::optimizer
