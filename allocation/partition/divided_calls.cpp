#include "allocation/partition/divided_calls.hpp"

namespace pinion::allocation {
namespace {

/// Whether an access takes, for each row of the lanes, cells of the same row of its operand.
bool stays_in_row(const ir::Sweep::Access& access, const Shape& operand) {
  return ir::match_axes(access.indices, operand) && access.indices[0].follows(0) &&
         access.indices[0].offset == 0;
}

std::optional<std::vector<bool>> operands_with_rows(const ir::Sweep& sweep, const ir::Call& call) {
  // A plane with one axis is stored in whole vectors, and so with other rows than the rest.
  if (sweep.lanes.size() < 2) return std::nullopt;
  std::vector<bool> has_rows;
  for (const FieldType& input : call.inputs)
    has_rows.push_back(input.shape.size() > 1 && input.shape[0] == sweep.lanes[0]);
  for (const auto* accesses : {&sweep.initial, &sweep.reads, &sweep.writes}) {
    for (const ir::Sweep::Access& access : *accesses)
      has_rows[access.operand] =
          has_rows[access.operand] && stays_in_row(access, call.inputs[access.operand].shape);
  }
  for (const ir::Sweep::Access& write : sweep.writes) {
    if (!has_rows[write.operand]) return std::nullopt;
  }
  return has_rows;
}

}  // namespace

std::optional<std::vector<bool>> operands_with_rows(const ir::Call& call) {
  if (const auto* sweep = std::get_if<ir::Sweep>(&call.what))
    return operands_with_rows(*sweep, call);
  const auto* fourier = std::get_if<ir::Fourier>(&call.what);
  if (fourier == nullptr || fourier->kind != ir::Fourier::forward) return std::nullopt;
  const FieldType& type = call.inputs[0];
  if (type != FieldType{type.shape} || type.shape.size() < 2 || fourier->batch % type.shape[0] != 0)
    return std::nullopt;
  return std::vector{true};
}

ir::Call for_rows(ir::Call call, const optimizer::AxisRange& range) {
  const std::int64_t rows = range.count;
  const std::vector<bool> has_rows = operands_with_rows(call).value();
  if (auto* sweep = std::get_if<ir::Sweep>(&call.what)) {
    sweep->lanes[0] = rows;
    for (auto* accesses : {&sweep->initial, &sweep->reads, &sweep->writes}) {
      for (ir::Sweep::Access& access : *accesses) {
        for (ir::Index& index : access.indices) index.offset += index.scales[0] * range.first;
        if (has_rows[access.operand]) access.indices[0] = {access.indices[0].scales, 0, rows};
      }
    }
  } else {
    std::int64_t& batch = std::get<ir::Fourier>(call.what).batch;
    batch = batch / call.inputs[0].shape[0] * rows;
  }
  for (std::size_t k = 0; k < has_rows.size(); ++k) {
    if (has_rows[k]) call.inputs[k].shape[0] = rows;
  }
  for (FieldType& output : call.outputs) output.shape[0] = rows;
  return call;
}

}  // namespace pinion::allocation
