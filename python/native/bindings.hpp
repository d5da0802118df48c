// The parts of the module `pinion._native`, and what they share. The module is private: it follows
// the C++ interface closely, and the Python package builds the public one on it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <pinion/pinion.hpp>

#include "python/native/threads.hpp"

namespace pinion::python {

/// A NumPy array in C order, of float32, float64 or either complex type.
using ConstNdArray = nb::ndarray<nb::numpy, nb::ro, nb::c_contig, nb::device::cpu>;
using NdArray = nb::ndarray<nb::numpy, nb::c_contig, nb::device::cpu>;

using NamedArrays = std::map<std::string, ConstNdArray>;

Array to_array(const ConstNdArray& values);
std::map<std::string, Array> to_arrays(const NamedArrays& named);
/// Returns a NumPy array that takes over the memory of `array`.
NdArray to_numpy(Array array);

void bind_arrays(nb::module_& module);
void bind_checkpoints(nb::module_& module);
void bind_circuits(nb::module_& module);
void bind_gradients(nb::module_& module);
void bind_models(nb::module_& module);
void bind_servers(nb::module_& module);
void bind_simulations(nb::module_& module);

}  // namespace pinion::python
