// Launches circuits, and sends them requests. Whatever waits releases the GIL.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/native/bindings.hpp"

namespace pinion::python {
namespace {

using Names = std::vector<std::string>;

/// Returns the samples as one array with a leading axis of time.
NdArray stacked(const std::vector<Sample>& samples) {
  const Array first = samples.empty() ? Array() : samples[0].value;
  Shape shape = first.shape();
  shape.insert(shape.begin(), std::ssize(samples));
  Array all =
      Array::zeros(shape, first.precision(), first.is_complex() ? Element::complex : Element::real);
  auto next = all.bytes().begin();
  for (const Sample& sample : samples) next = std::ranges::copy(sample.value.bytes(), next).out;
  return to_numpy(std::move(all));
}

auto take_reply(Future<Reply>& future) {
  Reply reply = future.get();
  std::vector<NdArray> reads;
  for (Array& read : reply.reads) reads.push_back(to_numpy(std::move(read)));
  std::vector<NdArray> recordings;
  for (const std::vector<Sample>& samples : reply.recordings)
    recordings.push_back(stacked(samples));
  std::vector<Waiting<StoredArray>> kept;
  for (StoredArray& one : reply.kept) kept.emplace_back(std::move(one));
  return std::tuple(reply.time, std::move(reads), std::move(recordings), std::move(kept));
}

Future<Reply> submit(const Waiting<Simulation>& simulation, const NamedArrays& sets, bool reset,
                     const NamedArrays& writes,
                     const std::map<std::string, const Waiting<StoredArray>*>& copies,
                     std::int64_t steps,
                     const std::vector<std::pair<std::string, std::int64_t>>& recordings,
                     Names reads, Names keeps) {
  Request request{.sets = to_arrays(sets),
                  .reset = reset,
                  .writes = to_arrays(writes),
                  .steps = steps,
                  .reads = std::move(reads),
                  .keeps = std::move(keeps)};
  for (const auto& [name, stored] : copies) request.copies.emplace(name, *stored->get());
  for (const auto& [field, every] : recordings) request.recordings.push_back({field, every});
  return simulation.get()->submit(std::move(request));
}

/// Takes over the checkpoint's values, which may be too large to copy.
Future<Reply> restore(const Waiting<Simulation>& simulation, Checkpoint& checkpoint) {
  return simulation.get()->submit(
      {.restore = std::make_shared<const Checkpoint>(std::move(checkpoint))});
}

Config config_of(const std::map<std::string, std::string>& settings) {
  check_not_forked();
  Config config;
  for (const auto& [name, value] : settings) config.set(name, value);
  return config;
}

Waiting<Runtime> make_runtime(const std::map<std::string, std::string>& settings,
                              const Waiting<Ranks>* ranks) {
  Config config = config_of(settings);
  if (ranks != nullptr) config.ranks = ranks->get();
  return Waiting(Runtime(std::move(config)));
}

void bind_ranks(nb::module_& module) {
  nb::class_<Waiting<Ranks>>(module, "Ranks")
      .def(nb::new_([](const std::map<std::string, std::string>& settings) {
        const Config config = config_of(settings);
        const WithoutGil released;
        return Waiting(std::make_shared<Ranks>(config));
      }))
      .def_prop_ro("rank", [](const Waiting<Ranks>& own) { return own.get()->rank(); })
      .def("wait_for_end",
           [](const Waiting<Ranks>& own, double seconds) {
             const std::shared_ptr<Ranks> ranks = own.get();
             const WithoutGil released;
             return ranks->wait_for_end(std::chrono::milliseconds(std::lround(1000 * seconds)));
           })
      .def("interrupt", [](const Waiting<Ranks>& own) { own.get()->interrupt(); })
      .def("close", [](Waiting<Ranks>& own) {
        if (const std::shared_ptr<Ranks> ranks = own.get()) {
          const WithoutGil released;
          ranks->end();
        }
        own.close();
      });
  module.def("uses_mpi", [](const std::map<std::string, std::string>& settings) {
    return config_of(settings).mpi;
  });
}

void bind_runtime(nb::module_& module) {
  nb::class_<Waiting<Runtime>>(module, "Runtime")
      .def(nb::new_(&make_runtime), nb::arg("settings"), nb::arg("ranks").none())
      .def_prop_ro("uses_mpi", [](const Waiting<Runtime>& own) { return own.get()->config().mpi; })
      .def("launch",
           [](const Waiting<Runtime>& own, const Circuit& circuit) {
             const Runtime runtime = *own.get();
             const WithoutGil released;
             return Waiting(runtime.launch(circuit));
           })
      .def("describe",
           [](const Waiting<Runtime>& own, const Circuit& circuit) {
             const Runtime runtime = *own.get();
             const WithoutGil released;
             return runtime.describe(circuit);
           })
      .def("close", &Waiting<Runtime>::close);
  module.def("switches", [] {
    std::map<std::string, std::string> variables;
    for (const SwitchInfo& info : switches()) variables[info.name] = info.environment_variable();
    return variables;
  });
}

/// Returns the axes, the clock, the sweeps and the fields' metadata, as plain Python values.
auto metadata_of(const Waiting<Simulation>& own) {
  const Metadata metadata = own.get()->metadata();
  const auto as_tuples = [](const std::vector<Metadata::Axis>& axes) {
    std::vector<std::tuple<std::string, std::vector<double>, std::string>> tuples;
    for (const auto& [name, values, units] : axes) tuples.emplace_back(name, values, units);
    return tuples;
  };
  std::optional<std::tuple<std::string, std::string, bool>> clock;
  if (metadata.clock)
    clock = {metadata.clock->name, metadata.clock->units, metadata.clock->differs_by_member};
  std::map<std::string, std::tuple<std::vector<std::string>, std::string, std::string>> fields;
  for (const auto& [name, field] : metadata.fields)
    fields[name] = {field.axes, field.units, field.long_name};
  return std::tuple(as_tuples(metadata.axes), clock,
                    as_tuples(metadata.members.value_or(Metadata::Members{}).sweeps), fields);
}

void bind_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_ro("number", &DeviceInfo::number)
      .def_prop_ro("kind", [](const DeviceInfo& info) { return to_string(info.kind); })
      .def_ro("name", &DeviceInfo::name)
      .def_ro("platform", &DeviceInfo::platform)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("has_doubles", &DeviceInfo::has_doubles);
  module.def("list_devices", list_devices, Released());
  module.def("driver_advice", DeviceManager::driver_advice);
}

}  // namespace

void bind_simulations(nb::module_& module) {
  bind_devices(module);
  nb::class_<Status>(module, "Status")
      .def_ro("time", &Status::time)
      .def_ro("device", &Status::device)
      .def_prop_ro("is_double",
                   [](const Status& status) { return status.precision == Precision::f64; })
      .def_ro("device_bytes", &Status::device_bytes)
      .def_ro("steps_per_launch", &Status::steps_per_launch)
      .def_ro("build_seconds", &Status::build_seconds)
      .def_ro("is_building", &Status::is_building);
  nb::class_<Future<Reply>>(module, "Pending")
      .def("wait", wait_for<Reply>)
      .def("take", take_reply)
      .def("take_checkpoint",
           [](Future<Reply>& future) { return std::move(*future.get().checkpoint); });
  nb::class_<Waiting<Simulation>>(module, "Simulation")
      .def("submit", submit, nb::arg("sets") = nb::dict(), nb::arg("reset") = false,
           nb::arg("writes") = nb::dict(), nb::arg("copies") = nb::dict(), nb::arg("steps") = 0,
           nb::arg("recordings") = nb::list(), nb::arg("reads") = nb::list(),
           nb::arg("keeps") = nb::list())
      .def("checkpoint",
           [](const Waiting<Simulation>& own) { return own.get()->submit({.checkpoint = true}); })
      .def("checkpoint_in_place",
           [](const Waiting<Simulation>& own) {
             const Simulation simulation = *own.get();
             const WithoutGil released;
             return simulation.checkpoint_in_place();
           })
      .def("restore", restore)
      .def("stop", [](const Waiting<Simulation>& own) { own.get()->stop_async(); })
      .def("status",
           [](const Waiting<Simulation>& own) {
             // In a statement of its own, so that the wait does not keep the simulation alive.
             Future<Status> status = own.get()->status_async();
             return get_interruptibly(std::move(status));
           })
      .def("fields", [](const Waiting<Simulation>& own) { return own.get()->fields(); })
      .def("metadata", metadata_of)
      .def("close", &Waiting<Simulation>::close);
  module.attr("member_axis") = Metadata::member_axis;
  bind_ranks(module);
  bind_runtime(module);
}

}  // namespace pinion::python
