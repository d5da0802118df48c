// The compression filters of HDF5 datasets, beyond those that the library has.
#pragma once

#include "core/io/hdf5/hdf5_api.hpp"

namespace pinion::io::hdf5 {

/// Lets the library read LZF, which h5py offers to every user.
void register_filters();

/// Throws an InputError that names a filter which the dataset needs and the library lacks.
void check_filters(hid_t dataset, const std::string& name);

}  // namespace pinion::io::hdf5
