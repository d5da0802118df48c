// Works out which rows of its planes a task reads and writes when it computes only some rows.
#pragma once

#include <boost/icl/interval_set.hpp>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

using optimizer::Rows;

using RowSet = boost::icl::interval_set<std::int64_t, std::less,
                                        boost::icl::right_open_interval<std::int64_t>>;

RowSet set_of(const Rows& rows);
std::vector<Rows> runs_of(const RowSet& set);
std::int64_t count_of(const RowSet& set);

/// Returns the rows that can be divided among devices: those of a kernel's domain. Any other task
/// has only row 0.
Rows rows_of(const optimizer::KernelCircuit& circuit, const optimizer::Task& task);

/// Returns the rows read from each of `task.reads`. The set is empty for a param passed by value.
std::vector<RowSet> rows_read(const optimizer::KernelCircuit& circuit, const optimizer::Task& task,
                              const Rows& rows);

/// Returns the rows written to each of `task.writes`.
std::vector<Rows> rows_written(const optimizer::KernelCircuit& circuit, const optimizer::Task& task,
                               const Rows& rows);

/// Returns the shortest range of rows that contains the set. It may wrap round the plane's end.
optimizer::LocalRows enclose(const RowSet& set, const Shape& shape);

/// Returns the size in bytes of this many rows of a register.
double bytes_of(const optimizer::KernelCircuit& circuit, optimizer::RegisterId id,
                std::int64_t rows);

}  // namespace pinion::allocation
