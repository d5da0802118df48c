// Wraps the HDF5 library for the reader and the writer.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <vector>

#include "core/fields/encoding.hpp"

namespace pinion::io::hdf5 {

using Sizes = std::vector<hsize_t>;

/// Keeps the library from printing errors on this thread, and keeps Pinion's other threads out.
/// Calls of libnetcdf and libmatio need it too, since they are not thread-safe and call HDF5.
class Entry {
 public:
  Entry() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~Entry() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

 private:
  static inline std::recursive_mutex mutex_;
  std::scoped_lock<std::recursive_mutex> lock_{mutex_};
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// Throws an InputError with the cause of the library's last failure.
[[noreturn]] void throw_last_error();

template <class Result>
Result checked(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

/// Returns the name of the file that an open object is in.
std::string file_name_of(hid_t object);

/// Makes file access properties that turn off locking, which many network file systems lack.
hid_t make_access();
/// Makes a real type, or a complex one if `parts` names its two parts. h5py calls them "r" and "i".
hid_t make_type(bool is_single, const std::vector<std::string>& parts);
hid_t make_text_type(std::size_t bytes);
hid_t make_space(const Shape& shape);

}  // namespace pinion::io::hdf5
