#include "core/io/hdf5.hpp"

#include <hdf5.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <pinion/files.hpp>
#include <system_error>
#include <utility>

#include "core/fields/encoding.hpp"
#include "core/io/input_checks.hpp"
#include "core/support/messages.hpp"

void pinion::skip_hdf5_cleanup() { H5dont_atexit(); }

namespace pinion::io {
namespace {

using Sizes = std::vector<hsize_t>;

/// Keeps the library from printing errors on this thread. If it was not built for threads, it also
/// keeps Pinion's other threads out.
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
#ifndef H5_HAVE_THREADSAFE
  static inline std::recursive_mutex mutex_;
  std::scoped_lock<std::recursive_mutex> lock_{mutex_};
#endif
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// A negative result is a failure, and the innermost entry of the library's stack has its cause.
template <class Result>
Result checked(Result result) {
  if (result >= 0) return result;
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

/// Makes file access properties that turn off locking, which many network file systems lack.
hid_t make_access() {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
  return access;
}

/// Makes a real type, or a complex one if `parts` names its two parts. h5py calls them "r" and "i".
hid_t make_type(bool is_single, const std::vector<std::string>& parts) {
  const hid_t real = is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  if (parts.empty()) return H5Tcopy(real);
  const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(real));
  for (std::size_t k = 0; k < 2; ++k)
    H5Tinsert(pair, parts[k].c_str(), k * H5Tget_size(real), real);
  return pair;
}

hid_t make_type(const ConstView& values) {
  using Parts = std::vector<std::string>;
  return make_type(values.encoding() == Encoding::f32,
                   values.type().element == Element::complex ? Parts{"r", "i"} : Parts{});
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

void select_band(hid_t space, Band band) {
  Sizes count(checked(H5Sget_simple_extent_ndims(space)));
  Sizes start(count.size());
  H5Sget_simple_extent_dims(space, count.data(), nullptr);
  start.at(0) = band.first;
  count[0] = band.rows;
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
}

void write_into(hid_t dataset, Band band, const ConstView& values) {
  const Handle space(H5Dget_space(dataset));
  select_band(space, band);
  checked(H5Dwrite(dataset, Handle(make_type(values)),
                   Handle(make_space(values.type().array_shape())), space, H5P_DEFAULT,
                   values.bytes().data()));
}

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

/// Chooses chunks of about 1 MiB for a series: small frames share one, and large ones are split.
Sizes chunk_for(const ConstView& frame) {
  const Shape each = frame.type().array_shape();
  const auto bytes = static_cast<std::int64_t>(frame.bytes().size());
  Shape chunk = joined({std::max<std::int64_t>((4 << 10) / bytes, 1)}, each);
  if (!each.empty()) chunk[1] = ceil_div(each[0], std::min(each[0], ceil_div(bytes, 1 << 20)));
  return {chunk.begin(), chunk.end()};
}

hid_t create_dataset(hid_t file, const std::string& name, const ConstView& values, hid_t space,
                     hid_t layout) {
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(link, 1);
  H5Pset_char_encoding(link, H5T_CSET_UTF8);
  if (const hid_t old = H5Dopen2(file, name.c_str(), H5P_DEFAULT); old >= 0) {
    H5Dclose(old);
    checked(H5Ldelete(file, name.c_str(), H5P_DEFAULT));
  }
  return checked(
      H5Dcreate2(file, name.c_str(), Handle(make_type(values)), space, link, layout, H5P_DEFAULT));
}

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  const Entry entry;
  return H5Fis_hdf5(path.c_str()) > 0;
}

Hdf5Reader::Hdf5Reader(const std::filesystem::path& path) {
  const Entry entry;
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
    const hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    if (dataset < 0) return herr_t{};
    static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    return H5Dclose(dataset);
  };
  checked(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, visit, &names));
  return names;
}

std::string Hdf5Reader::find_dataset(const std::string& name) const {
  return choose_part(name.empty() || name.starts_with('/') ? name : '/' + name, datasets(),
                     "dataset");
}

Shape Hdf5Reader::shape_of(const std::string& dataset) const {
  const Entry entry;
  const Handle space(H5Dget_space(Handle(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT))));
  Sizes sizes(checked(H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  if (H5Sget_simple_extent_npoints(space) < 1) reject("the dataset {} has no elements", dataset);
  return {sizes.begin(), sizes.end()};
}

bool Hdf5Reader::holds_bytes(const std::string& dataset) const {
  const Entry entry;
  const Handle type(H5Dget_type(Handle(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT))));
  return H5Tget_class(type) == H5T_INTEGER && H5Tget_size(type) == 1 &&
         H5Tget_sign(type) == H5T_SGN_NONE;
}

Array Hdf5Reader::read(const std::string& dataset, std::optional<std::int64_t> frame) const {
  const Shape shape = shape_of(dataset);
  if (!frame) return read(dataset, std::nullopt, shape);
  return read(dataset, Band{*frame, 1}, {shape.begin() + 1, shape.end()});
}

Array Hdf5Reader::read_band(const std::string& dataset, Band band) const {
  Shape shape = shape_of(dataset);
  shape.at(0) = band.rows;
  return read(dataset, band, shape);
}

Array Hdf5Reader::read(const std::string& dataset, std::optional<Band> band,
                       const Shape& shape) const {
  const Entry entry;
  const Handle opened(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
  const Handle stored(H5Dget_type(opened));
  const Handle space(H5Dget_space(opened));
  if (band) select_band(space, *band);
  const std::vector<std::string> parts = parts_of_type(stored, dataset);
  const bool is_single = parts.empty()
                             ? H5Tget_class(stored) == H5T_FLOAT && H5Tget_size(stored) == 4
                             : H5Tget_size(stored) == 8;
  const Handle type(make_type(is_single, parts));
  auto bytes = static_cast<double>(H5Tget_size(type));
  for (const std::int64_t length : shape) bytes *= static_cast<double>(length);
  check_memory_for(bytes);

  Array array = Array::zeros(shape, is_single ? Precision::f32 : Precision::f64,
                             parts.empty() ? Element::real : Element::complex);
  checked(
      H5Dread(opened, type, Handle(make_space(shape)), space, H5P_DEFAULT, array.bytes().data()));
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

std::int64_t Hdf5Reader::number(const std::string& object, const std::string& attribute) const {
  const Entry entry;
  const Handle opened(
      H5Aopen_by_name(file_, object.c_str(), attribute.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened))) != 1)
    reject("its {} is not one number", attribute);
  std::int64_t value = 0;
  checked(H5Aread(opened, H5T_NATIVE_INT64, &value));
  return value;
}

std::string Hdf5Reader::text(const std::string& object, const std::string& attribute) const {
  const Entry entry;
  const Handle opened(
      H5Aopen_by_name(file_, object.c_str(), attribute.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(opened))) != 1)
    reject("its {} is not one text", attribute);
  std::string value(H5Aget_storage_size(opened) + 1, '\0');
  checked(H5Aread(opened, Handle(make_text_type(value.size())), value.data()));
  return value.substr(0, value.find('\0'));
}

template <class Work>
void Hdf5Writer::attempt(const Work& work) {
  const Entry entry;
  try {
    if (failure_.empty()) return work();
  } catch (const InputError& error) {
    failure_ = error.what();
    divert_to_memory();
  }
  throw Error(fmt::format("cannot write {}: {}", path_.string(), failure_));
}

/// Sends the remaining writes of a failed file to memory. HDF5 cannot close a file that it cannot
/// write, and would then crash at exit.
void Hdf5Writer::divert_to_memory() {
  void* descriptor = nullptr;
  if (file_ < 0 || H5Fget_vfd_handle(file_, H5P_DEFAULT, &descriptor) < 0) return;
  const int sink = ::memfd_create("abandoned", MFD_CLOEXEC);
  ::dup2(sink, *static_cast<int*>(descriptor));
  ::close(sink);
}

Hdf5Writer::Hdf5Writer(std::filesystem::path path, bool keeps_existing) : path_(std::move(path)) {
  // The library does not recover from failing to write its first bytes.
  temporary_.append(std::string(512, '\0'));
  attempt([&] {
    const Handle access(make_access());
    const char* temporary = temporary_.temporary_path().c_str();
    if (!keeps_existing || !is_hdf5(path_)) {
      file_ = checked(H5Fcreate(temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access));
      return;
    }
    std::error_code error;
    std::filesystem::copy_file(path_, temporary, std::filesystem::copy_options::overwrite_existing,
                               error);
    if (error) reject("{}", error.message());
    file_ = checked(H5Fopen(temporary, H5F_ACC_RDWR, access));
  });
}

Hdf5Writer::~Hdf5Writer() {
  if (file_ < 0) return;
  const Entry entry;
  divert_to_memory();
  for (const auto& [name, dataset] : datasets_) H5Dclose(dataset);
  H5Fclose(file_);
}

void Hdf5Writer::add_group(const std::string& name) {
  attempt([&] {
    const Handle group(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  });
}

void Hdf5Writer::write(const std::string& dataset, const ConstView& values) {
  attempt([&] {
    const Handle space(make_space(values.type().array_shape()));
    const hid_t created = datasets_[dataset] =
        create_dataset(file_, dataset, values, space, H5P_DEFAULT);
    checked(H5Dwrite(created, Handle(make_type(values)), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                     values.bytes().data()));
  });
}

void Hdf5Writer::write_band(const std::string& dataset, const Shape& shape, Band band,
                            const ConstView& values) {
  attempt([&] {
    if (band.first == 0)
      datasets_[dataset] =
          create_dataset(file_, dataset, values, Handle(make_space(shape)), H5P_DEFAULT);
    write_into(datasets_.at(dataset), band, values);
  });
}

void Hdf5Writer::append(const std::string& dataset, std::int64_t frame, const ConstView& values) {
  attempt([&] {
    const Shape each = values.type().array_shape();
    Sizes sizes{H5S_UNLIMITED};
    sizes.insert(sizes.end(), each.begin(), each.end());
    const Sizes max_sizes = sizes;
    sizes[0] = frame + 1;
    if (frame == 0) {
      const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
      checked(H5Pset_chunk(layout, static_cast<int>(sizes.size()), chunk_for(values).data()));
      const Handle space(
          H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), max_sizes.data()));
      datasets_[dataset] = create_dataset(file_, dataset, values, space, layout);
    }
    const hid_t opened = datasets_.at(dataset);
    checked(H5Dset_extent(opened, sizes.data()));
    write_into(opened, {frame, 1}, values);
  });
}

void Hdf5Writer::set(const std::string& object, const std::string& attribute, hid_t type,
                     const void* value) {
  const Handle created(H5Acreate_by_name(file_, object.c_str(), attribute.c_str(), type,
                                         Handle(make_space({})), H5P_DEFAULT, H5P_DEFAULT,
                                         H5P_DEFAULT));
  checked(H5Awrite(created, type, value));
}

void Hdf5Writer::set(const std::string& object, const std::string& attribute, std::int64_t number) {
  attempt([&] { set(object, attribute, H5T_NATIVE_INT64, &number); });
}

void Hdf5Writer::set(const std::string& object, const std::string& attribute,
                     const std::string& text) {
  attempt([&] { set(object, attribute, Handle(make_text_type(text.size() + 1)), text.c_str()); });
}

AtomicFile& Hdf5Writer::finish() {
  attempt([&] {
    checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    for (const auto& [name, dataset] : std::exchange(datasets_, {})) H5Dclose(dataset);
    checked(H5Fclose(std::exchange(file_, -1)));
  });
  return temporary_;
}

}  // namespace pinion::io
