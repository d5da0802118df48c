#include "actors/cluster/table_pieces.hpp"

namespace pinion::actors {

TablePieces::TablePieces(std::shared_ptr<const Distribution> distribution)
    : distribution_(std::move(distribution)) {
  const std::vector<optimizer::Phase>& phases = distribution_->whole->circuit.phases;
  for (std::uint32_t member = 0; const Plan& shard : distribution_->partitioning.shards) {
    for (PhaseId id = 0; id < phases.size(); ++id) {
      for (const optimizer::Task& task : shard.circuit.phases[id].tasks) {
        const optimizer::ShardTask& part = *task.shard_task;
        if (part.peer == optimizer::ShardTask::table_source)
          pieces_.emplace(task.subject, Piece{member, &phases[id].tasks[part.task], part.region});
      }
    }
    ++member;
  }
}

HaloMessages TablePieces::read(std::uint32_t number) const {
  const auto& [member, upload, region] = pieces_.at(number);
  const optimizer::KernelCircuit& circuit = distribution_->whole->circuit;
  const optimizer::Register& plane = circuit.registers[upload->writes[0]];
  const Box box = region.within(plane.shape);
  const Array values =
      circuit.array_of(box.counts, circuit.tables[upload->subject]->in_box(plane.shape, box));
  std::vector<std::byte> bytes = plane.format.rounds()
                                     ? encode(values, plane.format)
                                     : std::vector(values.bytes().begin(), values.bytes().end());
  return {member, {{number, SharedBytes::of(std::move(bytes))}}};
}

}  // namespace pinion::actors
