// Runs derivatives. Each call blocks without the GIL, and another thread watches it through a
// `Watch`.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>

#include "python/native/bindings.hpp"

namespace pinion::python {
namespace {

using FieldNames = std::vector<std::string>;
using Budget = std::optional<std::int64_t>;
/// For each field, some steps and an array with a row for each.
using Rows = std::map<std::string, std::pair<Shape, ConstNdArray>>;
using StoredArrays = std::map<std::string, const Waiting<StoredArray>*>;

struct Watch {
  std::stop_source stop;
  std::atomic<std::int64_t> done = 0;
  std::atomic<std::int64_t> total = 0;

  GradientOptions options(Budget memory) {
    return {memory, stop.get_token(), [this](std::int64_t steps, std::int64_t all) {
              done = steps;
              total = all;
            }};
  }
};

std::map<std::string, Frames> to_frames(const Rows& all) {
  std::map<std::string, Frames> frames;
  for (const auto& [name, rows] : all) {
    const Array whole = to_array(rows.second);
    const Array zeros =
        Array::zeros({whole.shape().begin() + 1, whole.shape().end()}, whole.precision(),
                     whole.is_complex() ? Element::complex : Element::real);
    Frames& own = frames[name];
    for (auto next = whole.bytes().begin(); const std::int64_t step : rows.first) {
      const std::span<std::byte> row = own.emplace(step, zeros).first->second.bytes();
      next = std::ranges::copy_n(next, std::ssize(row), row.begin()).in;
    }
  }
  return frames;
}

std::map<std::string, StoredArray> to_stored(const StoredArrays& all) {
  std::map<std::string, StoredArray> stored;
  for (const auto& [name, values] : all) stored.emplace(name, *values->get());
  return stored;
}

auto run_pullback(const Waiting<Pullback>& own, std::int64_t steps, const NamedArrays& params,
                  const StoredArrays& given, const Rows& series, const StoredArrays& outputs,
                  const Rows& recorded, Budget memory, Watch& watch) {
  Pullback::Run run{0,
                    steps,
                    to_arrays(params),
                    to_stored(given),
                    to_frames(series),
                    to_stored(outputs),
                    to_frames(recorded)};
  Pullback::Result result = [&, pullback = own.get()]() mutable {
    const WithoutGil released;
    return std::exchange(pullback, nullptr)->run(run, watch.options(memory));
  }();
  std::vector<Waiting<StoredArray>> cotangents;
  for (const std::string& name : own.get()->query().wrt)
    cotangents.emplace_back(std::move(result.wrt.at(name)));
  return std::pair(std::move(cotangents), result.report);
}

auto loss_gradient(const Waiting<Simulation>& own, std::int64_t steps, const std::string& loss,
                   const FieldNames& wrt, Budget memory, Watch& watch) {
  Gradient gradient = [&, simulation = own.get()]() mutable {
    const WithoutGil released;
    return std::exchange(simulation, nullptr)->gradient(steps, loss, wrt, watch.options(memory));
  }();
  std::map<std::string, NdArray> arrays;
  for (auto& [name, values] : gradient.wrt) arrays.emplace(name, to_numpy(std::move(values)));
  return std::tuple(to_numpy(std::move(gradient.loss)), std::move(arrays), gradient.report);
}

Waiting<Pullback> make_pullback(const Waiting<Runtime>& own, const Circuit& circuit,
                                FieldNames outputs, FieldNames recorded, FieldNames wrt,
                                FieldNames given, FieldNames series, bool follows_branches) {
  const Runtime runtime = *own.get();
  const WithoutGil released;
  return Waiting(Pullback(runtime, circuit,
                          {std::move(outputs), std::move(recorded), std::move(wrt),
                           std::move(given), std::move(series), false, follows_branches}));
}

}  // namespace

void bind_gradients(nb::module_& module) {
  nb::class_<Watch>(module, "Watch")
      .def(nb::init<>())
      .def("stop", [](Watch& watch) { watch.stop.request_stop(); })
      .def_prop_ro("progress", [](const Watch& watch) {
        return std::pair(watch.done.load(), watch.total.load());
      });
  nb::class_<GradientReport>(module, "GradientReport")
      .def_ro("snapshots", &GradientReport::snapshots)
      .def_ro("snapshot_bytes", &GradientReport::snapshot_bytes)
      .def_ro("device_bytes", &GradientReport::device_bytes)
      .def_ro("recomputed_steps", &GradientReport::recomputed_steps)
      .def_ro("steps_per_block", &GradientReport::steps_per_block)
      .def_ro("build_seconds", &GradientReport::build_seconds)
      .def_ro("seconds", &GradientReport::seconds);
  nb::class_<Waiting<Pullback>>(module, "Pullback")
      .def(nb::new_(&make_pullback))
      .def(
          "plan",
          [](const Waiting<Pullback>& own, std::int64_t steps, Budget memory) {
            const std::shared_ptr<Pullback> pullback = own.get();
            const WithoutGil released;
            return pullback->plan(steps, {memory});
          },
          nb::arg("steps"), nb::arg("memory").none())
      .def("run", run_pullback, nb::arg("steps"), nb::arg("params"), nb::arg("given"),
           nb::arg("series"), nb::arg("outputs"), nb::arg("recorded"), nb::arg("memory").none(),
           nb::arg("watch"))
      .def("close", &Waiting<Pullback>::close);
  module.def("loss_gradient", loss_gradient, nb::arg("simulation"), nb::arg("steps"),
             nb::arg("loss"), nb::arg("wrt"), nb::arg("memory").none(), nb::arg("watch"));
  module.def("parse_size", [](const std::string& text) {
    Config config;
    config.set("gradient-memory", text);
    return config.gradient_memory;
  });
}

}  // namespace pinion::python
