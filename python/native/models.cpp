// Loads model files, and connects Python functions to them.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <pinion/ensemble.hpp>
#include <pinion/storage.hpp>

#include "core/support/messages.hpp"
#include "python/native/bindings.hpp"
#include "python/native/call_queue.hpp"

namespace pinion::python {
namespace {

using QueuePointer = std::shared_ptr<CallQueue>;
/// The shape of an array, and whether its numbers are complex.
using ArrayType = std::pair<Shape, bool>;

/// Python's handle to a queue. A forked process leaves the queue alone, since a thread that it
/// lacks may have held the lock.
using HeldQueue = Waiting<CallQueue>;

ArrayType array_type(const FieldType& type) {
  return {type.array_shape(), type.element == Element::complex};
}

std::optional<std::tuple<std::int64_t, std::vector<NdArray>, std::vector<ArrayType>>> next_call(
    const HeldQueue& held) {
  std::optional<CallQueue::Call> call;
  {
    const QueuePointer queue = held.get();
    const WithoutGil released;
    call = queue->next();
  }
  if (!call) return std::nullopt;
  std::vector<NdArray> inputs;
  for (Array& input : call->inputs) inputs.push_back(to_numpy(std::move(input)));
  std::vector<ArrayType> outputs;
  for (const FieldType& type : call->outputs) outputs.push_back(array_type(type));
  return std::tuple(call->time, std::move(inputs), std::move(outputs));
}

void answer_call(const HeldQueue& queue, const std::vector<ConstNdArray>& results) {
  std::vector<Array> arrays;
  for (const ConstNdArray& result : results) arrays.push_back(to_array(result));
  queue.get()->answer(std::move(arrays));
}

/// Returns a model's function that applies a CPU kernel. Without `results`, the kernel has one,
/// with the type of its first argument.
ModelFunctions::mapped_type kernel_function(const std::string& name, const QueuePointer& queue,
                                            const std::vector<ArrayType>& results) {
  constexpr int max_calls = 1000;
  return [=, calls = 0](const std::vector<Field>& arguments) mutable {
    // Each call gets an actor, and a loop that carries a kernel's result is unrolled.
    if (++calls > max_calls) {
      reject(
          "the model calls the CPU kernel '{}' more than {} times in a step; move the loop into "
          "the Python function",
          name, max_calls);
    }
    if (arguments.empty()) reject("the CPU kernel '{}' needs at least one argument", name);
    std::vector<FieldType> outputs;
    for (const auto& [shape, is_complex] : results)
      outputs.push_back({shape, {}, is_complex ? Element::complex : Element::real});
    if (outputs.empty()) outputs.push_back(arguments[0].type());
    const auto function = [queue](const auto& inputs, const auto& views) {
      queue->call(0, inputs, views);
    };
    return CpuOperator(name, outputs, function).apply(arguments);
  };
}

StorageFormat format_for(const std::string& name, const std::string& text) {
  return with_context(fmt::format("the storage of '{}'", name),
                      [&] { return parse_storage_format(text); });
}

using Kernels = std::map<std::string, std::pair<const HeldQueue*, std::vector<ArrayType>>>;

auto read_model(const std::filesystem::path& path, const Overrides& overrides,
                const Kernels& kernels, const std::map<std::string, const HeldQueue*>& sensors,
                const std::vector<std::pair<std::string, std::vector<double>>>& sweeps,
                const std::map<std::string, std::string>& storage, bool leaves_large_arrays) {
  ModelFunctions functions;
  for (const auto& [name, kernel] : kernels)
    functions[name] = kernel_function(name, kernel.first->get(), kernel.second);
  Ensemble ensemble;
  for (const auto& [name, values] : sweeps) ensemble.sweeps.push_back({name, values});
  Model model = [&] {
    const WithoutGil released;
    StorageFormats formats;
    for (const auto& [name, format] : storage) formats[name] = format_for(name, format);
    Model loaded =
        load_model(path, overrides, functions, formats,
                   leaves_large_arrays ? LargeArrays::left_in_file : LargeArrays::loaded);
    if (!sweeps.empty()) loaded.circuit = make_ensemble(loaded.circuit, ensemble);
    return loaded;
  }();
  for (const auto& [name, held] : sensors) {
    const auto read = [queue = held->get()](const View& frame, std::int64_t time) {
      return queue->call(time, {}, {frame}) ? Reading::data : Reading::ended;
    };
    // Unpipelined, the function is never asked for a time beyond the steps that were requested.
    model.circuit.connect(name, Sensor{.read = read, .pipelined = false, .own_thread = true});
  }
  return std::pair(std::move(model.circuit), std::move(model.consts));
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<FieldInfo>(module, "FieldInfo")
      .def_ro("name", &FieldInfo::name)
      .def_prop_ro("role", [](const FieldInfo& info) { return to_string(info.role); })
      .def_prop_ro("array_type", [](const FieldInfo& info) { return array_type(info.type); });
  nb::class_<HeldQueue>(module, "CallQueue")
      .def(nb::new_([] { return HeldQueue(std::make_shared<CallQueue>()); }))
      .def("next", next_call)
      .def("answer", answer_call)
      .def("fail",
           [](const HeldQueue& queue, const std::string& reason) { queue.get()->fail(reason); })
      .def("close", [](const HeldQueue& queue) {
        if (!is_forked()) queue.get()->close();
      });
  module.def("load_model", read_model);
}

}  // namespace pinion::python
