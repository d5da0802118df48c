#include "allocation/draw.hpp"

#include <map>
#include <set>

namespace pinion::allocation {
namespace {

using optimizer::KernelCircuit;
using optimizer::PhaseId;
using optimizer::RegisterId;

class Drawing {
 public:
  explicit Drawing(const KernelCircuit& circuit) : circuit_(circuit) {
    for (const optimizer::NamedField& field : circuit.fields) {
      if (field.info.name.empty()) continue;
      for (RegisterId plane : field.planes) field_of_[plane] = graph_.fields.size();
      graph_.fields.push_back(field.info);
    }
  }

  void add(PhaseId id) {
    const optimizer::Phase& phase = circuit_.phases[id];
    for (const optimizer::Task& task : phase.tasks) {
      if (task.bounds_loop()) {
        if (task.kind == optimizer::Task::end_repeat) end_loop(circuit_.loops[task.subject]);
        continue;
      }
      const std::size_t node = graph_.fields.size() + graph_.kernels.size();
      graph_.kernels.push_back({circuit_.name_of(task), phase.name, task.origin.names,
                                task.origin.lines, circuit_.calls_host(task)});
      for (RegisterId read : task.reads) connect(read, node, false);
      for (RegisterId written : task.writes) {
        writer_of_[written] = node;
        if (field_of_.contains(written)) edges_.insert({node, field_of_[written]});
      }
    }
    for (const auto& [to, from] : phase.buffer_swaps) {
      if (field_of_.contains(to)) connect(from, field_of_[to], true);
    }
  }

  CircuitGraph finish() {
    graph_.edges = {edges_.begin(), edges_.end()};
    return std::move(graph_);
  }

 private:
  void end_loop(const optimizer::Repeat& loop) {
    for (const auto& [to, from] : loop.buffer_swaps) writer_of_[to] = writer_of_.at(from);
  }

  void connect(RegisterId source, std::size_t to, bool is_feedback) {
    const auto& nodes = writer_of_.contains(source) ? writer_of_ : field_of_;
    if (nodes.contains(source)) edges_.insert({nodes.at(source), to, is_feedback});
  }

  const KernelCircuit& circuit_;
  CircuitGraph graph_;
  std::map<RegisterId, std::size_t> field_of_;
  std::map<RegisterId, std::size_t> writer_of_;
  std::set<CircuitGraph::Edge> edges_;
};

}  // namespace

CircuitGraph draw(const KernelCircuit& circuit) {
  Drawing drawing(circuit);
  for (PhaseId id : {KernelCircuit::refresh, KernelCircuit::prime, circuit.step_phases.back()})
    drawing.add(id);
  for (const optimizer::NamedField& field : circuit.fields) {
    if (field.observe) drawing.add(*field.observe);
  }
  return drawing.finish();
}

}  // namespace pinion::allocation
