#include "optimizer/schedule/pass_log.hpp"

#include <fmt/ranges.h>

#include "core/ir/print.hpp"

namespace pinion::optimizer {

void PassLog::show(const char* pass, const std::string& part, const ir::Computation& computation) {
  if (!observer_) return;
  notify(pass, part, needed_by(computation.graph, computation.roots).size(),
         [&] { return to_text(computation.graph, computation.roots); });
}

void PassLog::show(const char* pass, const std::string& part,
                   const std::vector<FusedKernel>& kernels) {
  if (!observer_) return;
  std::size_t nodes = 0;
  for (const FusedKernel& fused : kernels)
    nodes += fused.is_call ? fused.writes.size() : fused.kernel.graph.size();
  notify(pass, part, nodes, [&] {
    std::string text;
    for (const FusedKernel& fused : kernels) {
      text += fmt::format("{} ({}) -> ({})\n{}", fused.is_call ? "call" : "kernel",
                          fmt::join(fused.reads, ", "), fmt::join(fused.writes, ", "),
                          to_text(fused.kernel.graph, fused.kernel.outputs));
    }
    return text;
  });
}

void PassLog::notify(const char* pass, const std::string& part, std::size_t nodes,
                     std::function<std::string()> text) {
  observer_({pass, part, since_last_.seconds(), nodes, std::move(text)});
  since_last_ = {};
}

}  // namespace pinion::optimizer
