#include "apps/cli/checkpoints.hpp"

#include <algorithm>
#include <pinion/files.hpp>

#include "core/circuit/requirements.hpp"
#include "core/io/checkpoint.hpp"
#include "core/support/files.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

std::string note_on(const std::string& constant) { return "const " + constant; }

}  // namespace

std::vector<Option> checkpoint_options() {
  return {
      {"checkpoint", Option::single, "FILE",
       "Writes a checkpoint at the end, and on SIGINT or SIGTERM."},
      {"checkpoint-every", Option::single, "K", "Also at times K, 2K..."},
      {"resume", Option::single, "FILE", "Starts from a checkpoint. --set overrides its params."}};
}

std::shared_ptr<Checkpoint> checkpoint_to_resume(const CommandLine& line, Model& model,
                                                 const Log& log) {
  const std::optional<std::string> path = line.single("resume");
  if (!path) return nullptr;
  auto checkpoint = std::make_shared<Checkpoint>(open_checkpoint(*path));
  model.circuit.set_precision(checkpoint->precision);

  const ParamValues declared = declared_params(*detail::Access::data(model.circuit));
  for (const std::string& text : line.repeated("set")) {
    const std::string name = split_assignment(text, "--set NAME=VALUE").first;
    for (Checkpoint::Entry& entry : checkpoint->fields) {
      if (entry.info.name == name && declared.contains(name)) entry.value = declared.at(name);
    }
  }
  for (const auto& [name, value] : model.consts) {
    const auto then = checkpoint->notes.find(note_on(name));
    if (then != checkpoint->notes.end() && then->second != value)
      log.warn(fmt::format("the const {} was {:.80} in the run that wrote {}, and is {:.80} now",
                           name, then->second, *path, value));
  }
  return checkpoint;
}

Simulation launch(const Runtime& runtime, const Circuit& circuit, const CommandLine& line,
                  const std::shared_ptr<Checkpoint>& resumed) {
  if (!resumed) return runtime.launch(circuit);
  return with_context("cannot resume from " + *line.single("resume"),
                      [&] { return runtime.launch(circuit, resumed); });
}

CheckpointWriter::CheckpointWriter(const CommandLine& line, const Model& model)
    : path_(line.single("checkpoint").value_or("")),
      interval_(line.count("checkpoint-every", 1)),
      consts_(model.consts) {
  if (interval_ && !is_wanted()) reject("--checkpoint-every needs --checkpoint FILE");
  if (is_wanted()) AtomicFile::check_writable(path_);
}

void CheckpointWriter::start(Checkpoint checkpoint, std::function<void()> first) {
  const std::scoped_lock lock(mutex_);
  wait();
  for (const auto& [name, value] : consts_) checkpoint.notes[note_on(name)] = value;
  // What is still on the devices must be read before they go on.
  std::unique_ptr<io::CheckpointDraft> draft;
  if (std::ranges::any_of(checkpoint.fields, [](const auto& one) { return bool{one.read_rows}; }))
    draft = std::make_unique<io::CheckpointDraft>(path_, std::exchange(checkpoint, {}));
  has_started_ = true;
  writing_ = std::async(std::launch::async, [path = path_, checkpoint = std::move(checkpoint),
                                             draft = std::move(draft), first = std::move(first)] {
    if (first) first();
    draft ? draft->commit() : save_checkpoint(path, checkpoint);
  });
}

void CheckpointWriter::poll() {
  const std::scoped_lock lock(mutex_);
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    wait();
}

void CheckpointWriter::wait() {
  const std::scoped_lock lock(mutex_);
  if (writing_.valid()) writing_.get();
}

}  // namespace pinion::cli
