#include "core/io/writing/shared_file.hpp"

#include <algorithm>

#include "core/io/writing/finished_file.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

/// Whether a record is a series of the same field from the same step, as that of a resumed run is.
bool continues(const Record& record, const FinishedField& field) {
  return record.is_series && field.is_series && record.moments.step(0) == field.first.step &&
         record.output.field.name == field.output.field.name;
}

}  // namespace

Record& SharedFile::add(const Output& output, bool is_series) {
  return records_.emplace_back(output, is_series);
}

void SharedFile::write(Record& record, const Frame& frame, const Moment& moment) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    store(record, frame);
    record.moments.append(moment);
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

std::vector<Record*> SharedFile::records() {
  std::vector<Record*> written;
  for (Record& record : records_) {
    if (record.moments.size() > 0) written.push_back(&record);
  }
  std::ranges::stable_sort(written, {}, [&](const Record* record) {
    const auto earlier = std::ranges::find(earlier_order_, record->output.name());
    return std::pair(!record->is_series, earlier - earlier_order_.begin());
  });
  return written;
}

void SharedFile::commit(Durability durability) {
  if (failure_) std::rethrow_exception(failure_);
  const std::vector<Record*> written = records();
  if (written.empty()) return;
  if (!std::ranges::all_of(written, &Record::is_complete))
    throw Error(fmt::format("cannot write {}: a series in it was not completed",
                            target_.destination.path.string()));
  try {
    complete(durability);
  } catch (const InputError& error) {
    // The run has taken its steps, so this is no longer a refusal of its input.
    throw Error(error.what());
  }
}

void SharedFile::add_earlier_fields() {
  const Destination& file = target_.destination;
  if (!target_.keeps_fields && version_of_file(file.path) == target_.original) return;
  const std::optional<FinishedFile> earlier = open_to_keep(file, target_.keeps_fields);
  if (!earlier) return;
  const int compression = records_.front().output.compression;
  const std::vector<Record*> own_records = records();
  std::vector<std::string> order;
  // `Saver::plan` has warned of these.
  std::set<std::string> lost;
  added_ = earlier->added_attributes(lost);
  for (const FinishedField& field : earlier->fields()) {
    order.push_back(field.output.name());
    const auto own = std::ranges::find(own_records, field.output.name(),
                                       [](const Record* one) { return one->output.name(); });
    if (own != own_records.end()) {
      if (continues(**own, field)) (*own)->added = earlier->added_attributes(field, lost);
      continue;
    }
    Record& record = add(field.output, field.is_series);
    record.added = earlier->added_attributes(field, lost);
    record.output.compression = std::max(compression, field.output.compression);
    with_context(
        fmt::format("cannot keep '{}' of {}", field.output.name(), file.path.string()), [&] {
          earlier->read(field, field.frames, [&](const Frame& frame, const Moment& moment) {
            write(record, frame, moment);
          });
        });
  }
  if (records().size() > own_records.size()) earlier_order_ = std::move(order);
}

}  // namespace pinion::io::writing
