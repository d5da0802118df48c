#pragma once

#include "core/circuit/requirements.hpp"
#include "core/support/log.hpp"
#include "runner/checkpoint_writer.hpp"

namespace pinion::runner {

/// The checkpoint that a run resumes from. It is read again if a worker is lost before the run has
/// written a checkpoint of its own, so that it need not stay in memory.
class ResumeFile {
 public:
  /// Throws an InputError if `model_params` names something that is no param of the circuit.
  ResumeFile(const RunOptions& options, const Circuit& circuit, Consts consts, Log log);

  /// Returns the checkpoint with the model's values for `model_params`, or null if the run does not
  /// resume. It warns of each const that had another value in the checkpoint's run.
  std::shared_ptr<Checkpoint> open() const;

 private:
  std::optional<std::filesystem::path> path_;
  ParamValues model_params_;
  Consts consts_;
  Log log_;
};

}  // namespace pinion::runner
