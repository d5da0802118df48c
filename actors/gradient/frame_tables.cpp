#include "actors/gradient/frame_tables.hpp"

#include "core/fields/planes.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::actors {

void FrameTables::add(const FieldInfo& field, const std::vector<std::uint32_t>& slots,
                      const Frames& frames) {
  for (const std::uint32_t slot : slots) series_.emplace(slot, Series{plane_shape(field.type)});
  FieldType type = field.type;
  if (type.element == Element::color) type.element = Element::real;
  const std::string subject = "a frame of '" + field.name + "'";
  for (const auto& [step, frame] : frames) {
    expect_array(subject, type, frame);
    for (auto slot = slots.begin(); Array & plane : split_planes(frame, type, precision_))
      series_.at(*slot++).frames.emplace(step, std::move(plane));
  }
}

void FrameTables::write(PlaneSimulation& simulation, std::int64_t first, std::int64_t rows,
                        std::int64_t shift) {
  for (auto& [slot, series] : series_) {
    const auto begin = series.frames.lower_bound(first);
    const auto end = series.frames.lower_bound(first + rows);
    if (begin == end && series.written_to.erase(&simulation) == 0) continue;
    if (begin != end) series.written_to.insert(&simulation);
    Array table = Array::zeros(joined({rows}, series.shape), precision_);
    for (auto frame = begin; frame != end; ++frame) {
      const std::span<const std::byte> row = std::as_const(frame->second).bytes();
      std::ranges::copy(
          row, table.bytes().begin() + (frame->first - first + shift) % rows * std::ssize(row));
    }
    simulation.write(slot, detail::store_on_host(std::move(table)));
  }
}

Planes FrameTables::at(std::int64_t step) const {
  Planes planes;
  for (const auto& [slot, series] : series_) {
    planes[slot] = detail::store_on_host(series.frames.contains(step)
                                             ? series.frames.at(step)
                                             : Array::zeros(series.shape, precision_));
  }
  return planes;
}

}  // namespace pinion::actors
