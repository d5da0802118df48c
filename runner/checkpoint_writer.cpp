#include "runner/checkpoint_writer.hpp"

#include <algorithm>
#include <pinion/files.hpp>
#include <utility>

#include "core/io/checkpoint.hpp"

namespace pinion::runner {

void CheckpointWriter::start(Checkpoint checkpoint, std::function<void()> before_commit) {
  const std::scoped_lock lock(mutex_);
  wait();
  for (const auto& [name, value] : consts_) checkpoint.notes[const_note_key(name)] = value;
  // States that are still on the devices must be read now, before the next step changes them.
  std::unique_ptr<io::UncommittedCheckpoint> temporary;
  if (std::ranges::any_of(checkpoint.fields, [](const auto& one) { return bool{one.read_rows}; }))
    temporary =
        std::make_unique<io::UncommittedCheckpoint>(*options_.path, std::exchange(checkpoint, {}));
  has_started_ = true;
  writing_ =
      std::async(std::launch::async,
                 [path = *options_.path, checkpoint = std::move(checkpoint),
                  temporary = std::move(temporary), before_commit = std::move(before_commit)] {
                   if (before_commit) before_commit();
                   temporary ? temporary->commit() : save_checkpoint(path, checkpoint);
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

void CheckpointWriter::write(Checkpoint checkpoint) {
  const std::scoped_lock lock(mutex_);
  start(std::move(checkpoint));
  wait();
}

}  // namespace pinion::runner
