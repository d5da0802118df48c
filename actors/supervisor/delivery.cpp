#include "actors/supervisor/delivery.hpp"

#include "core/fields/planes.hpp"

namespace pinion::actors {
namespace {

struct PlaneDelivery {
  const PendingBatch& batch;
  std::move_iterator<std::vector<Array>::iterator> next;
  detail::StoredPlanes::iterator next_kept;
  const optimizer::KernelCircuit& circuit;
  Subscribers& subscribers;

  Array take(std::uint32_t field, const FieldType& type) {
    const auto first = next;
    next += std::ssize(circuit.fields[field].planes);
    return join_planes({first, next}, type);
  }

  void give(const Sampler& sampler, Sample sample) {
    if (sampler.subscriber) return subscribers.deliver(sampler, std::move(sample), batch);
    batch.job->reply.recordings[sampler.index].push_back(std::move(sample));
  }

  void keep(const ReadField& read) {
    const optimizer::NamedField& field = circuit.fields[read.field];
    detail::StoredPlanes planes(field.planes.size());
    for (auto& plane : planes)
      plane = read.stays_on_device ? *next_kept++ : detail::store_on_host(*next++);
    batch.job->reply.kept.emplace_back(field.info.type, std::move(planes));
  }

  void operator()(const Fetch& fetch) {
    const ReadField& read = fetch.read;
    if (fetch.is_kept) return keep(read);
    FieldType type = circuit.fields[read.field].info.type;
    if (read.is_partial())
      type.shape = {read.part.counts.end() - std::ssize(type.shape), read.part.counts.end()};
    Array value = take(read.field, type);
    if (fetch.sampler) return give(*fetch.sampler, {read.time, std::move(value)});
    Reply& reply = batch.job->reply;
    (read.is_partial() ? reply.windows : reply.reads).push_back(std::move(value));
  }

  void operator()(const RecordedSteps& recorded) {
    const std::vector<std::uint32_t>& fields = recorded.phases->fields;
    std::vector<Array> values;
    for (std::int64_t time = recorded.time + 1; time <= recorded.time + recorded.steps; ++time) {
      values.clear();
      for (const std::uint32_t field : fields) {
        values.push_back(take(field, circuit.fields[field].info.type));
        for (const Sampler& sampler : recorded.samplers) {
          if (sampler.recording.field == field && time % sampler.recording.every == 0)
            give(sampler, {time, values.back()});
        }
      }
    }
    for (const std::uint32_t field : recorded.reads)
      batch.job->reply.reads.push_back(values[std::ranges::find(fields, field) - fields.begin()]);
  }
};

}  // namespace

void deliver(const PendingBatch& batch, BatchResult result, const optimizer::KernelCircuit& circuit,
             Subscribers& subscribers) {
  PlaneDelivery delivery{batch, std::make_move_iterator(result.planes.begin()), result.kept.begin(),
                         circuit, subscribers};
  for (const auto& fetch : batch.fetches) std::visit(delivery, fetch);
}

}  // namespace pinion::actors
