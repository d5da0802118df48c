// Checks that the sources of a virtual dataset are still there.
#include <algorithm>
#include <array>

#include "core/io/hdf5/hdf5_api.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/tables/cells.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {

using namespace hdf5;

namespace {

/// Returns the name of the file or of the dataset in one mapping of a virtual dataset.
std::string mapped_name(ssize_t (*get)(hid_t, size_t, char*, size_t), hid_t layout,
                        std::size_t mapping) {
  std::string name(checked(get(layout, mapping, nullptr, 0)), '\0');
  get(layout, mapping, name.data(), name.size() + 1);
  return name;
}

/// Looks for a source of the virtual dataset in the file `owner`, in the places where HDF5 does.
std::optional<std::filesystem::path> find_source(const std::filesystem::path& name,
                                                 const std::filesystem::path& owner) {
  if (name == ".") return owner;
  const std::filesystem::path rest = name.is_absolute() ? name.filename() : name;
  std::vector<std::filesystem::path> places;
  if (name.is_absolute()) places.push_back(name);
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  for (const std::string_view prefix : split_cells(prefixes != nullptr ? prefixes : "", ':')) {
    constexpr std::string_view origin = "${ORIGIN}";
    if (prefix.starts_with(origin)) {
      places.push_back(owner.parent_path().concat(prefix.substr(origin.size())) / rest);
    } else if (!prefix.empty()) {
      places.push_back(prefix / rest);
    }
  }
  places.insert(places.end(), {owner.parent_path() / rest, rest,
                               std::filesystem::weakly_canonical(owner).parent_path() / rest});
  const auto found = std::ranges::find_if(places, is_hdf5);
  return found != places.end() ? std::optional(*found) : std::nullopt;
}

/// Whether a dataset of this shape has every element that a mapping takes from it.
bool covers(const Shape& shape, hid_t layout, std::size_t mapping) {
  const Handle taken(H5Pget_virtual_srcspace(layout, mapping));
  const hssize_t count = H5Sget_select_npoints(Handle(H5Pget_virtual_vspace(layout, mapping)));
  // A mapping without a limit grows with its source.
  if (count < 0) return true;
  if (H5Sget_select_type(taken) != H5S_SEL_HYPERSLABS) return element_count(shape) >= count;
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  checked(H5Sget_select_bounds(taken, first.data(), last.data()));
  return std::equal(shape.begin(), shape.end(), last.begin(), std::greater<hsize_t>{});
}

}  // namespace

void Hdf5Reader::check_sources(const std::string& dataset, int depth) const {
  const Entry entry;
  const Handle opened(open_dataset(dataset));
  const Handle layout(H5Dget_create_plist(opened));
  if (H5Pget_layout(layout) != H5D_VIRTUAL) return;
  // An external link may have led to another file.
  const std::string owner = file_name_of(opened);
  constexpr int deepest = 8;
  if (depth == deepest) reject("its virtual datasets nest more than {} deep", deepest);
  std::size_t mappings = 0;
  checked(H5Pget_virtual_count(layout, &mappings));
  for (std::size_t k = 0; k < mappings; ++k) {
    const std::string file = mapped_name(H5Pget_virtual_filename, layout, k);
    const std::string part = mapped_name(H5Pget_virtual_dsetname, layout, k);
    // A name with a format in it stands for as many sources as there are.
    if ((file + part).find('%') != std::string::npos) continue;
    with_context(fmt::format("the virtual dataset {} needs {}:{}", dataset, file, part), [&] {
      const std::optional<std::filesystem::path> found =
          find_source(file, std::filesystem::absolute(owner));
      if (!found) reject("that file is gone, or is no HDF5 file");
      const Hdf5Reader source(*found);
      if (const Shape shape = source.shape_of(part); !covers(shape, layout, k))
        reject("its shape {} is smaller than it was", to_string(shape));
      source.check_sources(part, depth + 1);
    });
  }
}

}  // namespace pinion::io
