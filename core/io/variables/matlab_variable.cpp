#include "core/io/variables/matlab_variable.hpp"

#include <matio.h>

#include <algorithm>
#include <array>

#include "core/io/base/npy.hpp"
#include "core/io/hdf5/hdf5_api.hpp"
#include "core/io/tables/cells.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/column_major.hpp"
#include "core/io/variables/matlab_contents.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

std::string choose_matlab_array(const std::vector<MatlabEntry>& entries, std::string name) {
  std::ranges::replace(name, '/', '.');
  if (name.starts_with('.')) name.erase(0, 1);
  std::vector<std::string> arrays;
  for (const MatlabEntry& entry : entries) {
    if (entry.problem.empty()) arrays.push_back(entry.name);
  }
  const auto named = name.empty() && arrays.empty()
                         ? entries.begin()
                         : std::ranges::find(entries, name, &MatlabEntry::name);
  if (named != entries.end() && !named->problem.empty())
    reject("{} {}", named->name, named->problem);
  return choose_part(name, arrays, "array");
}

/// Returns an array's values with its axes reversed, which is the order that they are stored in.
Array stored_values_of(const matvar_t& array) {
  constexpr std::array types{"<f8", "<f4", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8"};
  NpyLayout layout{types.at(array.class_type - MAT_C_DOUBLE), false,
                   Shape(array.dims, array.dims + array.rank)};
  std::ranges::reverse(layout.shape);
  check_memory_for(claimed_count(layout.shape) * sizeof(double));
  const auto decode = [&](const void* data) {
    return decode_npy_data(layout, {static_cast<const char*>(data), array.nbytes});
  };
  if (array.isComplex == 0) return decode(array.data);
  const auto* parts = static_cast<const mat_complex_split_t*>(array.data);
  const Array real = decode(parts->Re);
  const Array imaginary = decode(parts->Im);
  Array values = Array::zeros(layout.shape, real.precision(), Element::complex);
  for (std::size_t i = 0; i < values.size(); ++i) values.set(i, {real[i], imaginary[i]});
  return values;
}

}  // namespace

std::unique_ptr<Variable> open_matlab(const std::filesystem::path& path, const std::string& name) {
  const InputFile input(path);
  const std::string chosen = choose_matlab_array(list_matlab(input, ""), name);
  const Cells names = split_cells(chosen, '.');
  const std::string top(names[0]);
  list_matlab(input, top);

  const hdf5::Entry entry;
  // By default the library prints its errors, which its results show anyway.
  Mat_LogInitFunc("pinion", [](int /*level*/, char* /*message*/) {});
  const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY),
                                                     Mat_Close);
  const std::unique_ptr<matvar_t, void (*)(matvar_t*)> variable(
      file ? Mat_VarRead(file.get(), top.c_str()) : nullptr, Mat_VarFree);
  matvar_t* array = variable.get();
  for (std::size_t k = 1; k < names.size() && array != nullptr; ++k)
    array = Mat_VarGetStructFieldByName(array, std::string(names[k]).c_str(), 0);
  if (array == nullptr || array->data == nullptr || array->class_type < MAT_C_DOUBLE ||
      array->class_type > MAT_C_UINT64)
    reject("libmatio cannot read {}, so the file is probably damaged", chosen);
  const bool is_bytes = array->class_type == MAT_C_UINT8 && array->isLogical == 0;
  return column_major(std::make_unique<MemoryVariable>(stored_values_of(*array), Origin::numbers),
                      is_bytes && array->isComplex == 0 ? Origin::bytes : Origin::numbers);
}

}  // namespace pinion::io
