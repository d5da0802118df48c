#include "core/io/hdf5/hdf5_api.hpp"

#include <pinion/files.hpp>

#include "core/support/messages.hpp"

void pinion::skip_hdf5_cleanup() { H5dont_atexit(); }

namespace pinion::io::hdf5 {

void throw_last_error() {
  // The innermost entry of the library's stack has the cause.
  std::string cause;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0) *static_cast<std::string*>(text) = error->desc;
        return herr_t{};
      },
      &cause);
  constexpr std::string_view from_system = "error message = '";
  if (const std::size_t at = cause.find(from_system); at != std::string::npos) {
    cause.erase(0, at + from_system.size());
    reject("{}", cause.substr(0, cause.find('\'')));
  }
  reject("HDF5 says: {}", cause);
}

std::string file_name_of(hid_t object) {
  std::string name(checked(H5Fget_name(object, nullptr, 0)), '\0');
  H5Fget_name(object, name.data(), name.size() + 1);
  return name;
}

hid_t make_access() {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
  return access;
}

hid_t make_type(bool is_single, const std::vector<std::string>& parts) {
  const hid_t real = is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  if (parts.empty()) return H5Tcopy(real);
  const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(real));
  for (std::size_t k = 0; k < 2; ++k)
    H5Tinsert(pair, parts[k].c_str(), k * H5Tget_size(real), real);
  return pair;
}

hid_t make_text_type(std::size_t bytes) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, bytes);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

hid_t make_space(const Shape& shape) {
  return H5Screate_simple(static_cast<int>(shape.size()), Sizes(shape.begin(), shape.end()).data(),
                          nullptr);
}

}  // namespace pinion::io::hdf5
