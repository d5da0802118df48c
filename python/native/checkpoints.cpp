// Reads and writes checkpoint files.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "python/native/bindings.hpp"

namespace pinion::python {

void bind_checkpoints(nb::module_& module) {
  using Path = std::filesystem::path;
  nb::class_<Checkpoint>(module, "Checkpoint")
      .def_static(
          "load", [](const Path& path) { return load_checkpoint(path); }, Released())
      .def_static(
          "open", [](const Path& path) { return open_checkpoint(path); }, Released())
      .def_rw("notes", &Checkpoint::notes)
      .def(
          "save",
          [](const Checkpoint& checkpoint, const Path& path) { save_checkpoint(path, checkpoint); },
          Released());
}

}  // namespace pinion::python
