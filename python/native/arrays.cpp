// Passes arrays between NumPy and Pinion.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include "core/support/messages.hpp"
#include "python/native/bindings.hpp"

namespace pinion::python {
namespace {

/// Returns the field type and the encoding with which a view describes a NumPy array.
template <class NumPyArray>
std::pair<FieldType, Encoding> layout_of(const NumPyArray& values) {
  const nb::dlpack::dtype dtype = values.dtype();
  const bool is_complex =
      dtype == nb::dtype<std::complex<float>>() || dtype == nb::dtype<std::complex<double>>();
  if (!is_complex && dtype != nb::dtype<float>() && dtype != nb::dtype<double>())
    reject("an array must have float32, float64 or complex numbers");
  return {{{values.shape_ptr(), values.shape_ptr() + values.ndim()},
           {},
           is_complex ? Element::complex : Element::real},
          dtype.bits == (is_complex ? 64 : 32) ? Encoding::f32 : Encoding::f64};
}

ConstView view_of(const ConstNdArray& values) {
  const auto [type, encoding] = layout_of(values);
  return {type, encoding, static_cast<const std::byte*>(values.data())};
}

/// Returns one component of a real vector field, which has a plane for each.
StoredArray component_of(const StoredArray& vector, std::size_t number) {
  return {{vector.type().shape}, {vector.planes().at(number)}};
}

}  // namespace

Array to_array(const ConstNdArray& values) { return view_of(values).to_array(); }

std::map<std::string, Array> to_arrays(const NamedArrays& named) {
  std::map<std::string, Array> arrays;
  for (const auto& [name, values] : named) arrays.emplace(name, to_array(values));
  return arrays;
}

NdArray to_numpy(Array array) {
  auto* owned = new Array(std::move(array));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<Array*>(held); });
  const std::vector<std::size_t> shape(owned->shape().begin(), owned->shape().end());
  nb::dlpack::dtype dtype =
      owned->is_complex() ? nb::dtype<std::complex<float>>() : nb::dtype<float>();
  if (owned->precision() == Precision::f64) dtype.bits *= 2;
  return {owned->bytes().data(), shape.size(), shape.data(), owner, nullptr, dtype};
}

void bind_arrays(nb::module_& module) {
  nb::class_<Waiting<StoredArray>>(module, "StoredArray")
      // Releasing a NumPy array needs the GIL, which a device's thread must not wait for. So the
      // caller keeps the array alive until the request that copies from it has been answered.
      .def_static(
          "borrow",
          [](const ConstNdArray& values) { return Waiting(StoredArray(view_of(values), nullptr)); },
          nb::arg("values").noconvert())
      .def_prop_ro("is_on_device",
                   [](const Waiting<StoredArray>& own) { return own.get()->is_on_device(); })
      .def_prop_ro("device_bytes",
                   [](const Waiting<StoredArray>& own) { return own.get()->device_bytes(); })
      .def("component",
           [](const Waiting<StoredArray>& own, std::size_t number) {
             return Waiting(component_of(*own.get(), number));
           })
      .def(
          "read",
          [](const Waiting<StoredArray>& own, const NdArray& into) {
            const auto stored = own.get();
            const auto [type, encoding] = layout_of(into);
            const View view(type, encoding, static_cast<std::byte*>(into.data()));
            const WithoutGil released;
            stored->read(view);
          },
          nb::arg("into").noconvert());
}

}  // namespace pinion::python
