// Which rows of its planes a task touches when it computes only some rows.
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

/// The rows that can be divided: those of a kernel's domain, and else the one row 0.
Rows rows_of(const optimizer::KernelCircuit& circuit, const optimizer::Task& task);

/// For each register that the task reads. A param that is passed by value has none.
std::vector<RowSet> rows_read(const optimizer::KernelCircuit& circuit, const optimizer::Task& task,
                              const Rows& rows);

/// For each register that it writes.
std::vector<Rows> rows_written(const optimizer::KernelCircuit& circuit, const optimizer::Task& task,
                               const Rows& rows);

/// The shortest run that has all of the set, which may go round the end of the plane.
optimizer::LocalRows enclose(const RowSet& set, const Shape& shape);

/// The bytes of so many rows of a register.
double bytes_of(const optimizer::KernelCircuit& circuit, optimizer::RegisterId id,
                std::int64_t rows);

}  // namespace pinion::allocation
