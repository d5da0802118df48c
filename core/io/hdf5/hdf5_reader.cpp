#include "core/io/hdf5/hdf5_reader.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/input_checks.hpp"
#include "core/io/hdf5/hdf5_api.hpp"
#include "core/io/hdf5/hdf5_filters.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {

using namespace hdf5;

namespace {

/// The names of the parts of a complex type, or none for a real one.
std::vector<std::string> parts_of_type(hid_t type, const std::string& dataset) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) return {};
  for (const std::vector<std::string>& parts :
       {std::vector<std::string>{"r", "i"}, {"real", "imag"}}) {
    const auto is_member = [&](const std::string& name) {
      return H5Tget_member_index(type, name.c_str()) >= 0;
    };
    if (kind == H5T_COMPOUND && H5Tget_nmembers(type) == 2 && std::ranges::all_of(parts, is_member))
      return parts;
  }
  reject("the dataset {} holds text or records, and not numbers", dataset);
}

StoredType stored_type_of(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_INTEGER)
    return {kind == H5T_FLOAT ? StoredType::real : StoredType::other, H5Tget_size(type)};
  return {
      H5Tget_sign(type) == H5T_SGN_NONE ? StoredType::unsigned_integer : StoredType::signed_integer,
      H5Tget_size(type)};
}

/// Looks at an object's header only, so that it also knows a dataset that cannot be opened.
bool is_dataset(hid_t group, const char* name) {
  H5O_info_t facts{};
#if H5_VERSION_GE(1, 12, 0)
  const herr_t status = H5Oget_info_by_name3(group, name, &facts, H5O_INFO_BASIC, H5P_DEFAULT);
#else
  const herr_t status = H5Oget_info_by_name2(group, name, &facts, H5O_INFO_BASIC, H5P_DEFAULT);
#endif
  return status >= 0 && facts.type == H5O_TYPE_DATASET;
}

/// Returns the size of the chunks that one position of a dataset's first axis lies in, within
/// limits.
std::size_t cache_bytes_for(hid_t dataset) {
  constexpr double least = 1 << 20;
  constexpr double most = 1 << 28;
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const int rank = H5Pget_chunk(Handle(H5Dget_create_plist(dataset)), H5S_MAX_RANK, chunk.data());
  if (rank < 1 || chunk[0] == 1) return static_cast<std::size_t>(least);
  H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), lengths.data(), nullptr);
  auto bytes = static_cast<double>(H5Tget_size(Handle(H5Dget_type(dataset))) * chunk[0]);
  for (int axis = 1; axis < rank; ++axis) bytes *= static_cast<double>(lengths[axis] + chunk[axis]);
  return static_cast<std::size_t>(std::clamp(bytes, least, most));
}

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  const Entry entry;
  return H5Fis_hdf5(path.c_str()) > 0;
}

Hdf5Reader::Hdf5Reader(const std::filesystem::path& path) {
  const Entry entry;
  register_filters();
  const Handle access(make_access());
  file_ = checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

Hdf5Reader::~Hdf5Reader() {
  const Entry entry;
  H5Fclose(file_);
}

std::vector<std::string> Hdf5Reader::datasets() const {
  const Entry entry;
  std::vector<std::string> names;
  const auto visit = [](hid_t group, const char* name, const H5L_info_t* /*link*/, void* found) {
    if (is_dataset(group, name))
      static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    return herr_t{};
  };
  checked(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, visit, &names));
  return names;
}

hid_t Hdf5Reader::open_dataset(const std::string& dataset) const {
  try {
    return checked(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
  } catch (const InputError& error) {
    if (!is_dataset(file_, dataset.c_str())) reject("it has no dataset {}", dataset);
    reject(
        "the dataset {} cannot be opened ({}); if it is not damaged, it needs a newer HDF5 library "
        "than this build's {}.{}.{}: build Pinion with one, or save the file in an older format, "
        "as "
        "h5py does without libver='latest'",
        dataset, error.what(), H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
  }
}

Shape Hdf5Reader::shape_of(const std::string& dataset) const {
  const Entry entry;
  const Handle space(H5Dget_space(Handle(open_dataset(dataset))));
  Sizes sizes(checked(H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  if (H5Sget_simple_extent_npoints(space) < 1) reject("the dataset {} has no elements", dataset);
  return {sizes.begin(), sizes.end()};
}

StoredType Hdf5Reader::type_of(const std::string& dataset) const {
  const Entry entry;
  return stored_type_of(Handle(H5Dget_type(Handle(open_dataset(dataset)))));
}

// Each scale lists its datasets, and each dataset its scales. Only the first list is read: the
// second is in a heap without a checksum, and damage there makes the library crash or hang.
Hdf5Scales Hdf5Reader::scales() const {
  const Entry entry;
  struct Use {
    hobj_ref_t dataset;
    int axis;
  };
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Use)));
  H5Tinsert(type, "dataset", offsetof(Use, dataset), H5T_STD_REF_OBJ);
  H5Tinsert(type, "dimension", offsetof(Use, axis), H5T_NATIVE_INT);

  // A reference is an address within a file, and external links lead to other files.
  using Place = std::pair<std::string, hobj_ref_t>;
  std::multimap<Place, std::string> names;
  std::vector<std::tuple<Place, int, std::string>> uses;
  for (const std::string& name : datasets()) {
    const hid_t id = H5Oopen(file_, name.c_str(), H5P_DEFAULT);
    if (id < 0) continue;
    const Handle opened(id);
    Place place{file_name_of(opened), 0};
    checked(H5Rcreate(&place.second, opened, ".", H5R_OBJECT, -1));
    names.emplace(place, name);
    if (!has_attribute(name, "REFERENCE_LIST")) continue;
    const Handle attribute(open_attribute(name, "REFERENCE_LIST"));
    const hssize_t count = checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
    check_memory_for(sizeof(Use) * static_cast<double>(count));
    std::vector<Use> list(count);
    if (count > 0) checked(H5Aread(attribute, type, list.data()));
    for (const Use& use : list) uses.emplace_back(Place{place.first, use.dataset}, use.axis, name);
  }
  Hdf5Scales scales;
  for (const auto& [place, axis, scale] : uses) {
    for (auto [user, end] = names.equal_range(place); user != end; ++user)
      scales[{user->second, axis}].push_back(scale);
  }
  return scales;
}

std::shared_ptr<void> Hdf5Reader::cache_chunks(const std::string& dataset) const {
  const Entry entry;
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  constexpr std::size_t slots = 10007;
  H5Pset_chunk_cache(access, slots, cache_bytes_for(Handle(open_dataset(dataset))),
                     H5D_CHUNK_CACHE_W0_DEFAULT);
  // All handles of an open dataset share the cache of the first.
  const hid_t opened = checked(H5Dopen2(file_, dataset.c_str(), access));
  return {nullptr, [opened](void* /*nothing*/) {
            const Entry closing;
            H5Dclose(opened);
          }};
}

Array Hdf5Reader::read(const std::string& dataset) const {
  const Shape shape = shape_of(dataset);
  return read(dataset, Shape(shape.size()), shape);
}

Array Hdf5Reader::read_band(const std::string& dataset, Band band) const {
  const Box box = band.within(shape_of(dataset));
  return read(dataset, box.first, box.counts);
}

Array Hdf5Reader::read(const std::string& dataset, const Shape& first, const Shape& counts) const {
  const Entry entry;
  const Handle opened(open_dataset(dataset));
  const Handle stored(H5Dget_type(opened));
  const Handle space(H5Dget_space(opened));
  if (!counts.empty()) {
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, Sizes(first.begin(), first.end()).data(),
                                nullptr, Sizes(counts.begin(), counts.end()).data(), nullptr));
  }
  const std::vector<std::string> parts = parts_of_type(stored, dataset);
  const bool is_single = parts.empty()
                             ? H5Tget_class(stored) == H5T_FLOAT && H5Tget_size(stored) == 4
                             : H5Tget_size(stored) == 8;
  const Handle type(make_type(is_single, parts));
  auto bytes = static_cast<double>(H5Tget_size(type));
  for (const std::int64_t length : counts) bytes *= static_cast<double>(length);
  check_memory_for(bytes);

  Array array = Array::zeros(counts, is_single ? Precision::f32 : Precision::f64,
                             parts.empty() ? Element::real : Element::complex);
  const Handle target(make_space(counts));
  try {
    checked(H5Dread(opened, type, target, space, H5P_DEFAULT, array.bytes().data()));
  } catch (const InputError&) {
    check_filters(opened, dataset);
    throw;
  }
  return array;
}

std::vector<std::string> Hdf5Reader::attributes(const std::string& object) const {
  const Entry entry;
  std::vector<std::string> names;
  const auto visit = [](hid_t /*object*/, const char* name, const H5A_info_t* /*facts*/,
                        void* found) {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return herr_t{};
  };
  checked(H5Aiterate_by_name(file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, visit,
                             &names, H5P_DEFAULT));
  return names;
}

bool Hdf5Reader::has_attribute(const std::string& object, const std::string& attribute) const {
  const Entry entry;
  return H5Aexists_by_name(file_, object.c_str(), attribute.c_str(), H5P_DEFAULT) > 0;
}

hid_t Hdf5Reader::open_attribute(const std::string& object, const std::string& attribute) const {
  return H5Aopen_by_name(file_, object.c_str(), attribute.c_str(), H5P_DEFAULT, H5P_DEFAULT);
}

std::int64_t Hdf5Reader::number(const std::string& object, const std::string& attribute) const {
  const Entry entry;
  const Handle opened(open_attribute(object, attribute));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened))) != 1)
    reject("its {} is not one number", attribute);
  std::int64_t value = 0;
  checked(H5Aread(opened, H5T_NATIVE_INT64, &value));
  return value;
}

std::optional<Attribute> Hdf5Reader::attribute(const std::string& object,
                                               const std::string& name) const {
  const Entry entry;
  if (!has_attribute(object, name)) return std::nullopt;
  const Handle opened(open_attribute(object, name));
  const Handle type(H5Aget_type(opened));
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened)));
  Attribute found{.type = stored_type_of(type)};
  if (found.type.kind != StoredType::other && count > 0) {
    check_memory_for(sizeof(double) * static_cast<double>(count));
    found.numbers.resize(count);
    checked(H5Aread(opened, H5T_NATIVE_DOUBLE, found.numbers.data()));
  } else if (H5Tget_class(type) == H5T_STRING && count == 1) {
    found.text = text(object, name);
  }
  return found;
}

std::string Hdf5Reader::text(const std::string& object, const std::string& attribute) const {
  const Entry entry;
  const Handle opened(open_attribute(object, attribute));
  const Handle type(H5Aget_type(opened));
  if (H5Tget_class(type) != H5T_STRING ||
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened))) != 1)
    reject("its {} is not one text", attribute);
  if (H5Tis_variable_str(type) > 0) {
    char* letters = nullptr;
    checked(H5Aread(opened, type, static_cast<void*>(&letters)));
    std::string value = letters != nullptr ? letters : "";
    H5free_memory(letters);
    return value;
  }
  std::string value(H5Tget_size(type), '\0');
  checked(H5Aread(opened, type, value.data()));
  return value.substr(0, value.find('\0'));
}

}  // namespace pinion::io
