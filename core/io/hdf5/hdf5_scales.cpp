#include "core/io/hdf5/hdf5_scales.hpp"

#include <hdf5_hl.h>

#include "core/io/hdf5/hdf5_api.hpp"

namespace pinion::io {

using namespace hdf5;

namespace {

std::vector<std::string> paths_of_scales(hid_t dataset, unsigned axis) {
  std::vector<std::string> paths;
  const auto visit = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* found) {
    const ssize_t length = H5Iget_name(scale, nullptr, 0);
    if (length <= 0) return herr_t{};
    std::string& path = static_cast<std::vector<std::string>*>(found)->emplace_back(length, '\0');
    H5Iget_name(scale, path.data(), path.size() + 1);
    return herr_t{};
  };
  // This fails for a scale that another program has deleted, which then needs no care.
  H5DSiterate_scales(dataset, axis, nullptr, visit, &paths);
  return paths;
}

bool is_attached_scale(hid_t dataset) { return H5Aexists(dataset, "REFERENCE_LIST") > 0; }

void detach_scales(hid_t file, hid_t dataset) {
  const int rank = checked(H5Sget_simple_extent_ndims(Handle(H5Dget_space(dataset))));
  for (int axis = 0; axis < rank; ++axis) {
    for (const std::string& path : paths_of_scales(dataset, axis)) {
      const Handle scale(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
      if (H5DSdetach_scale(dataset, scale, axis) >= 0 && !is_attached_scale(scale) &&
          H5Aexists(scale, own_scale_mark) > 0)
        checked(H5Ldelete(file, path.c_str(), H5P_DEFAULT));
    }
  }
}

}  // namespace

void free_name_of_dataset(hid_t file, const std::string& dataset) {
  const hid_t opened = H5Dopen2(file, dataset.c_str(), H5P_DEFAULT);
  if (opened < 0) return;
  const Handle old(opened);
  if (!is_attached_scale(old)) {
    detach_scales(file, old);
    checked(H5Ldelete(file, dataset.c_str(), H5P_DEFAULT));
    return;
  }
  std::string other = dataset;
  while (H5Lexists(file, other.c_str(), H5P_DEFAULT) > 0) other += '_';
  checked(H5Lmove(file, dataset.c_str(), file, other.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

}  // namespace pinion::io
