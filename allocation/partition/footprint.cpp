#include "allocation/partition/footprint.hpp"

#include <algorithm>

#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using ir::NodeId;
using ir::Op;
using optimizer::all_rows;
using optimizer::KernelCircuit;
using optimizer::Task;

/// Returns the source rows that an index reads for some rows of its reader.
RowSet rows_indexed(ir::Index index, const Shape& reader, const Rows& rows) {
  if (!reader.empty()) index.offset += index.scales[0] * rows.first;
  const auto [low, high] = index.range(optimizer::with_rows(reader, rows.count));
  const bool mirrors_twice = (index.low == ir::Edge::mirror && low <= -index.extent) ||
                             (index.high == ir::Edge::mirror && high >= 2 * index.extent - 1);
  if (high - low >= 4 * index.extent || mirrors_twice) return set_of({0, index.extent});
  // Between two multiples of the extent, each edge rule is monotonic.
  RowSet indexed;
  for (std::int64_t from = low; from <= high; from = round_up(from + 1, index.extent)) {
    const std::int64_t to = std::min(high, round_up(from + 1, index.extent) - 1);
    const auto [first, last] = std::minmax({index.resolve(from), index.resolve(to)});
    indexed += set_of({first, last + 1 - first});
  }
  return indexed;
}

/// Whether the first index of a load counts the rows of its source, which it may view as another
/// shape.
bool indexes_rows(const ir::Node& load, const Shape& source) {
  return load.gathers() && !source.empty() && load.indices()[0].extent == source[0] &&
         (load.indices().size() == 1) == (source.size() == 1);
}

RowSet needed_of(const ir::Graph& graph, const ir::Node& user, std::size_t place,
                 const RowSet& wanted) {
  const Shape& source = graph[user.operands[place]].shape;
  if (user.op == Op::load && indexes_rows(user, source)) {
    RowSet needed;
    for (const Rows& run : runs_of(wanted))
      needed += rows_indexed(user.indices()[0], user.shape, run);
    return needed;
  }
  const bool reads_anywhere = user.op == Op::load || place < user.whole_operands().size();
  return reads_anywhere || source.empty() || user.is_uniform() ? set_of(all_rows(source)) : wanted;
}

std::vector<RowSet> needs_of(const optimizer::Kernel& kernel, const Rows& rows) {
  const ir::Graph& graph = kernel.graph;
  std::vector<RowSet> needs(graph.size());
  for (NodeId output : kernel.outputs)
    needs[graph[output].op == Op::reduce ? graph[output].operands[0] : output] = set_of(rows);
  for (NodeId id = graph.size(); id-- > 0;) {
    const ir::Node& node = graph[id];
    for (std::size_t place = 0; place < node.operands.size() && !needs[id].empty(); ++place)
      needs[node.operands[place]] += needed_of(graph, node, place, needs[id]);
  }
  return needs;
}

/// A reduction has one result for each block, in the order of the blocks.
Rows results_of(const ir::Reduce& reduction, const Shape& domain, const Rows& rows) {
  if (reduction.kept_axes > 0) return rows;
  const Shape blocks = optimizer::tile_counts(domain, reduction.block);
  const std::int64_t per_layer = element_count(blocks) / blocks[0];
  return {rows.first / reduction.block[0] * per_layer,
          ceil_div(rows.count, reduction.block[0]) * per_layer};
}

}  // namespace

RowSet set_of(const Rows& rows) { return RowSet(RowSet::interval_type(rows.first, rows.end())); }

std::vector<Rows> runs_of(const RowSet& set) {
  std::vector<Rows> runs;
  for (const auto& run : set) runs.push_back({run.lower(), run.upper() - run.lower()});
  return runs;
}

std::int64_t count_of(const RowSet& set) { return boost::icl::length(set); }

Rows rows_of(const KernelCircuit& circuit, const Task& task) {
  return all_rows(task.kind == Task::launch ? circuit.kernels[task.subject].domain : Shape{});
}

std::vector<RowSet> rows_read(const KernelCircuit& circuit, const Task& task, const Rows& rows) {
  const optimizer::Kernel* kernel =
      task.kind == Task::launch ? &circuit.kernels[task.subject] : nullptr;
  const std::vector<RowSet> needs =
      kernel != nullptr ? needs_of(*kernel, rows) : std::vector<RowSet>{};
  std::vector<RowSet> read(task.reads.size());
  for (std::size_t k = 0; k < read.size(); ++k) {
    const optimizer::Register& source = circuit.registers[task.reads[k]];
    if (!source.is_by_value)
      read[k] = kernel != nullptr ? needs[kernel->inputs[k]] & set_of(all_rows(source.shape))
                                  : set_of(all_rows(source.shape));
  }
  return read;
}

std::vector<Rows> rows_written(const KernelCircuit& circuit, const Task& task, const Rows& rows) {
  std::vector<Rows> written;
  for (std::size_t k = 0; k < task.writes.size(); ++k) {
    if (task.kind != Task::launch) {
      written.push_back(all_rows(circuit.registers[task.writes[k]].shape));
      continue;
    }
    const optimizer::Kernel& kernel = circuit.kernels[task.subject];
    const ir::Node& output = kernel.graph[kernel.outputs[k]];
    // A plane can have fewer rows than the kernel that writes it.
    const std::int64_t end =
        std::min(rows.end(), all_rows(circuit.registers[task.writes[k]].shape).count);
    const std::int64_t first = std::min(rows.first, end);
    written.push_back(output.op == Op::reduce
                          ? results_of(output.as<ir::Reduce>(), kernel.domain, rows)
                          : Rows{first, end - first});
  }
  return written;
}

optimizer::LocalRows enclose(const RowSet& set, const Shape& shape) {
  if (set.empty()) return Rows{};
  const std::int64_t period = optimizer::row_period(shape);
  const std::vector<Rows> runs = runs_of(set);
  Rows shortest{runs.front().first, runs.back().end() - runs.front().first};
  for (std::size_t k = 1; k < runs.size(); ++k) {
    const Rows wrapped{runs[k].first, runs[k - 1].end() + period - runs[k].first};
    if (wrapped.count < shortest.count) shortest = wrapped;
  }
  if (shape.size() == 1) {
    // A vector is read from its first lane on, even if that one is not needed.
    constexpr std::int64_t lanes = optimizer::max_lanes;
    const std::int64_t first = shortest.first / lanes * lanes - lanes;
    shortest = {floor_mod(first, period), round_up(shortest.end(), lanes) - first};
  }
  return shortest.count < period ? optimizer::LocalRows(shortest) : std::nullopt;
}

double bytes_of(const KernelCircuit& circuit, optimizer::RegisterId id, std::int64_t rows) {
  return static_cast<double>(element_count(optimizer::with_rows(circuit.registers[id].shape, 1)) *
                             rows * circuit.target.element_bytes(circuit.registers[id].format));
}

}  // namespace pinion::allocation
