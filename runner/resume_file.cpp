#include "runner/resume_file.hpp"

#include <pinion/files.hpp>

#include "core/support/messages.hpp"
#include "runner/options.hpp"

namespace pinion::runner {

ResumeFile::ResumeFile(const RunOptions& options, const Circuit& circuit, Consts consts, Log log)
    : path_(options.resume.path), consts_(std::move(consts)), log_(std::move(log)) {
  const ParamValues declared = declared_params(*detail::Access::data(circuit));
  std::vector<std::string> names;
  for (const auto& param : declared) names.push_back(param.first);
  for (const std::string& name : options.resume.model_params) {
    if (!declared.contains(name)) {
      reject("{}: the model has no param '{}'{}", option_name(options, "resume"), name,
             suggestion(name, names));
    }
    model_params_.emplace(name, declared.at(name));
  }
}

std::shared_ptr<Checkpoint> ResumeFile::open() const {
  if (!path_) return nullptr;
  auto checkpoint = std::make_shared<Checkpoint>(open_checkpoint(*path_));
  for (Checkpoint::Entry& entry : checkpoint->fields) {
    if (model_params_.contains(entry.info.name)) entry.value = model_params_.at(entry.info.name);
  }
  for (const auto& [name, value] : consts_) {
    const auto then = checkpoint->notes.find(const_note_key(name));
    if (then != checkpoint->notes.end() && then->second != value)
      log_.warn(fmt::format("the const {} was {:.80} in the run that wrote {}, and is {:.80} now",
                            name, then->second, path_->string(), value));
  }
  return checkpoint;
}

}  // namespace pinion::runner
