#include "actors/compile/compiled.hpp"

#include <fmt/ranges.h>

#include "actors/device/interpreter_executor.hpp"
#include "allocation/memory.hpp"

namespace pinion::actors {

std::unique_ptr<Executor> Compiled::make_executor() const {
  return candidate.device
             ? opencl::make_executor(plan, *candidate.device, config, log, 1,
                                     contexts ? contexts : opencl::make_contexts())
             : make_interpreter_executor(plan, candidate.host_threads(), is_timed(config));
}

std::vector<FieldInfo> Compiled::fields() const {
  std::vector<FieldInfo> infos;
  for (const optimizer::NamedField& field : plan->circuit.fields) {
    if (!field.info.name.empty()) infos.push_back(field.info);
  }
  return infos;
}

std::vector<std::string> Compiled::device_names() const {
  return distribution ? distribution->names() : std::vector{candidate.name()};
}

std::string Compiled::device_name() const {
  return fmt::to_string(fmt::join(device_names(), " + "));
}

std::int64_t Compiled::device_bytes() const {
  if (!distribution) return allocation::device_bytes(*plan);
  std::int64_t bytes = 0;
  for (const Plan& shard : distribution->partitioning.shards)
    bytes += allocation::device_bytes(shard);
  return bytes;
}

}  // namespace pinion::actors
