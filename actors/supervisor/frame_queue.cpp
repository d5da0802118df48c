#include "actors/supervisor/frame_queue.hpp"

#include <algorithm>

namespace pinion::actors {

void FrameQueue::push(const FrameRun& run) {
  planes_.resize(run.planes.size());
  for (std::size_t k = 0; k < planes_.size(); ++k)
    planes_[k].insert(planes_[k].end(), run.planes[k].begin(), run.planes[k].end());
}

void FrameQueue::write(std::int64_t count, std::int64_t time, const optimizer::Port& port,
                       const optimizer::KernelCircuit& circuit, Batch& batch) {
  const std::int64_t first_row = time % port.ring_rows;
  const std::int64_t rows = std::min(count, port.ring_rows - first_row);
  for (std::size_t k = 0; k < planes_.size(); ++k) {
    const Shape shape = optimizer::with_rows(circuit.registers[port.rings[k]].shape, rows);
    const auto end = planes_[k].begin() + element_count(shape);
    batch.emplace_back(WritePlane{
        port.rings[k], circuit.array_of(shape, {planes_[k].begin(), end}), {first_row, 0}});
    planes_[k].erase(planes_[k].begin(), end);
  }
  if (rows < count) write(count - rows, time + rows, port, circuit, batch);
}

}  // namespace pinion::actors
