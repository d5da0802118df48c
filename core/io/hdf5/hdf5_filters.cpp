#include "core/io/hdf5/hdf5_filters.hpp"

#include <array>
#include <cerrno>
#include <limits>

#include "core/support/messages.hpp"

extern "C" {
#include <lzf.h>
}

namespace pinion::io::hdf5 {
namespace {

constexpr H5Z_filter_t lzf_filter = 32000;

/// Replaces a chunk by its decompressed bytes, and returns their number, or 0 on failure.
std::size_t decompress_lzf(unsigned flags, std::size_t count, const unsigned* parameters,
                           std::size_t bytes, std::size_t* room, void** chunk) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  // The third parameter is the chunk's size, but early files lack it.
  std::size_t size = count > 2 && parameters[2] > 0 ? parameters[2] : 2 * bytes + 1;
  for (; size <= std::numeric_limits<unsigned>::max(); size *= 2) {
    void* plain = H5allocate_memory(size, false);
    if (plain == nullptr) break;
    const unsigned length =
        lzf_decompress(*chunk, static_cast<unsigned>(bytes), plain, static_cast<unsigned>(size));
    const bool needs_room = length == 0 && errno == E2BIG;
    if (length > 0) {
      std::swap(*chunk, plain);
      *room = size;
    }
    H5free_memory(plain);
    if (!needs_room) return length;
  }
  return 0;
}

}  // namespace

void register_filters() {
  if (H5Zfilter_avail(lzf_filter) > 0) return;
  const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, lzf_filter,    0, 1, "lzf", nullptr,
                         nullptr,          decompress_lzf};
  H5Zregister(&lzf);
}

void check_filters(hid_t dataset, const std::string& name) {
  const Handle layout(H5Dget_create_plist(dataset));
  for (int k = 0; k < H5Pget_nfilters(layout); ++k) {
    std::array<char, 64> title{};
    std::size_t parameters = 0;
    const H5Z_filter_t filter = H5Pget_filter2(layout, k, nullptr, &parameters, nullptr,
                                               title.size(), title.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    reject(
        "the dataset {} is compressed by the filter {} ('{}'), which is not installed; put its "
        "plugin in HDF5_PLUGIN_PATH, or save the file with gzip",
        name, filter, title.data());
  }
}

}  // namespace pinion::io::hdf5
