// Plans the phases that record fields as they step, so that a sample does not end a launch.
#pragma once

#include "optimizer/schedule/assembler.hpp"
#include "optimizer/schedule/step_choice.hpp"

namespace pinion::optimizer {

/// Adds recording phases to a circuit that has its fields. If the run's recordings are known, they
/// serve just those, and the circuit gets advice about any that they cannot serve. Otherwise one
/// set of phases records all fields that take no reduction, and another all fields.
void add_recordings(KernelCircuit& circuit, Assembler& assembler, const StepChoice& choice,
                    const std::optional<std::map<std::string, std::int64_t>>& recorded,
                    const PassContext& context, PassLog& log);

}  // namespace pinion::optimizer
