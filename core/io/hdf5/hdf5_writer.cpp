#include "core/io/hdf5/hdf5_writer.hpp"

#include <hdf5_hl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "core/io/hdf5/hdf5_api.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/hdf5/hdf5_scales.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {

using namespace hdf5;

namespace {

constexpr unsigned keep_creation_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

bool is_real_numeric(Numeric numeric) {
  return numeric == Numeric::float32 || numeric == Numeric::float64;
}

bool is_complex_numeric(Numeric numeric) {
  return numeric == Numeric::complex64 || numeric == Numeric::complex128;
}

hid_t make_type_of(Numeric numeric) {
  using Parts = std::vector<std::string>;
  if (numeric == Numeric::int64) return H5Tcopy(H5T_NATIVE_INT64);
  return make_type(numeric == Numeric::float32 || numeric == Numeric::complex64,
                   is_complex_numeric(numeric) ? Parts{"r", "i"} : Parts{});
}

/// Makes the properties of a new object. It gets no time stamps, so that the same run gives the
/// same file.
hid_t make_creation_properties(hid_t kind, Hdf5Writer::Mode mode) {
  const hid_t properties = H5Pcreate(kind);
  H5Pset_obj_track_times(properties, false);
  if (mode == Hdf5Writer::new_netcdf_file)
    H5Pset_attr_creation_order(properties, keep_creation_order);
  return properties;
}

/// Frees a dataset's name, and makes the properties of the link for a new one.
hid_t make_room_for(hid_t file, const std::string& name) {
  free_name_of_dataset(file, name);
  const hid_t link = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(link, 1);
  H5Pset_char_encoding(link, H5T_CSET_UTF8);
  return link;
}

/// Chooses chunks of up to 1 MiB: small frames share one, and large ones are split.
void set_chunks(hid_t layout, const ArraySpec& spec) {
  Shape chunk = spec.chunk(1 << 20);
  if (spec.is_series)
    chunk.insert(chunk.begin(), std::max<std::int64_t>((4 << 10) / spec.frame_bytes(), 1));
  if (chunk.empty()) return;
  checked(H5Pset_chunk(layout, static_cast<int>(chunk.size()),
                       Sizes(chunk.begin(), chunk.end()).data()));
  if (spec.compression == 0) return;
  checked(H5Pset_shuffle(layout));
  checked(H5Pset_deflate(layout, spec.compression));
}

hid_t make_space_for(const ArraySpec& spec) {
  if (!spec.is_series) return make_space(spec.shape);
  Sizes sizes{0};
  sizes.insert(sizes.end(), spec.shape.begin(), spec.shape.end());
  Sizes max_sizes = sizes;
  max_sizes[0] = H5S_UNLIMITED;
  return H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), max_sizes.data());
}

void write_into(hid_t dataset, const Box& box, Numeric numeric, const void* values) {
  const Handle space(H5Dget_space(dataset));
  if (!box.counts.empty())
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET,
                                Sizes(box.first.begin(), box.first.end()).data(), nullptr,
                                Sizes(box.counts.begin(), box.counts.end()).data(), nullptr));
  checked(H5Dwrite(dataset, Handle(make_type_of(numeric)), Handle(make_space(box.counts)), space,
                   H5P_DEFAULT, values));
}

/// Lengthens a series, and returns the box of its new frames.
Box add_frames(hid_t dataset, const ArraySpec& spec, std::int64_t frames) {
  Sizes sizes(spec.shape.size() + 1);
  checked(H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), sizes.data(), nullptr));
  const Box added{{static_cast<std::int64_t>(sizes[0])}, {frames}};
  sizes[0] += frames;
  checked(H5Dset_extent(dataset, sizes.data()));
  return added.with_axes(spec.shape);
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                     const void* value) {
  if (H5Aexists(object, name.c_str()) > 0) checked(H5Adelete(object, name.c_str()));
  const Handle created(
      H5Acreate2(object, name.c_str(), type, Handle(make_space(shape)), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(created, type, value));
}

void write_text_attribute(hid_t object, const std::string& name, const std::string& text,
                          Hdf5Writer::TextLength length) {
  const char* letters = text.c_str();
  if (length == Hdf5Writer::variable) {
    return write_attribute(object, name, Handle(make_text_type(H5T_VARIABLE)), {},
                           static_cast<const void*>(&letters));
  }
  // VTK takes only ASCII, and would count a final zero as a letter.
  const Handle type(make_text_type(std::max<std::size_t>(text.size(), 1)));
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; }))
    H5Tset_cset(type, H5T_CSET_ASCII);
  write_attribute(object, name, type, {}, letters);
}

}  // namespace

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

Hdf5Writer::Hdf5Writer(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), mode_(mode) {
  // The library does not recover from failing to write its first bytes.
  temporary_.append(std::string(512, '\0'));
  attempt([&] {
    const Handle access(make_access());
    const char* temporary = temporary_.temporary_path().c_str();
    if (mode != add_to_file || !is_hdf5(path_)) {
      const Handle creation(make_creation_properties(H5P_FILE_CREATE, mode));
      if (mode == new_netcdf_file) H5Pset_link_creation_order(creation, keep_creation_order);
      file_ = checked(H5Fcreate(temporary, H5F_ACC_TRUNC, creation, access));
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
    const Handle creation(make_creation_properties(H5P_GROUP_CREATE, mode_));
    const Handle group(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT));
  });
}

/// NetCDF knows a compound type only if the file names it. These are the names that netCDF4-python
/// gives to its complex types.
hid_t Hdf5Writer::stored_type_for(Numeric numeric) {
  if (mode_ != new_netcdf_file || !is_complex_numeric(numeric)) return make_type_of(numeric);
  const char* name =
      numeric == Numeric::complex64 ? "_PFNC_FLOAT_COMPLEX_TYPE" : "_PFNC_DOUBLE_COMPLEX_TYPE";
  if (H5Lexists(file_, name, H5P_DEFAULT) <= 0) {
    checked(H5Tcommit2(file_, name, Handle(make_type_of(numeric)), H5P_DEFAULT,
                       Handle(make_creation_properties(H5P_DATATYPE_CREATE, mode_)), H5P_DEFAULT));
  }
  return H5Topen2(file_, name, H5P_DEFAULT);
}

hid_t Hdf5Writer::create(const std::string& dataset, const ArraySpec& spec) {
  const Handle layout(make_creation_properties(H5P_DATASET_CREATE, mode_));
  if (spec.is_series || spec.compression > 0) set_chunks(layout, spec);
  const double nan = std::nan("");
  if (mode_ == new_netcdf_file && is_real_numeric(spec.numeric))
    checked(H5Pset_fill_value(layout, H5T_NATIVE_DOUBLE, &nan));
  const Handle link(make_room_for(file_, dataset));
  const hid_t created =
      checked(H5Dcreate2(file_, dataset.c_str(), Handle(stored_type_for(spec.numeric)),
                         Handle(make_space_for(spec)), link, layout, H5P_DEFAULT));
  return datasets_[dataset] = created;
}

void Hdf5Writer::write(const std::string& dataset, const ArraySpec& spec, const ByteSource& bytes) {
  Box all = Box::whole(spec.shape);
  attempt([&] {
    const auto found = datasets_.find(dataset);
    const hid_t opened = found != datasets_.end() ? found->second : create(dataset, spec);
    if (spec.is_series) all = add_frames(opened, spec, bytes.size() / spec.frame_bytes());
  });
  const std::int64_t each = bytes_of(spec.numeric);
  std::vector<std::byte> buffer;
  std::int64_t offset = 0;
  for (const Box& box :
       bytes.is_in_memory() ? std::vector{all} : contiguous_parts(all, part_bytes / each)) {
    // The source may need the library too, so it is read without the library's lock.
    const std::span<const std::byte> part =
        bytes.part(offset, element_count(box.counts) * each, buffer);
    attempt([&] { write_into(datasets_.at(dataset), box, spec.numeric, part.data()); });
    offset += std::ssize(part);
  }
}

void Hdf5Writer::write(const std::string& dataset, const ConstView& values) {
  const FieldType& type = values.type();
  write(dataset, {numeric_of(values.encoding(), type.element), type.array_shape()}, values.bytes());
}

void Hdf5Writer::remove(const std::string& dataset) {
  attempt([&] { free_name_of_dataset(file_, dataset); });
}

void Hdf5Writer::copy_datasets_from(const Hdf5Writer& other) {
  attempt([&] {
    const Handle access(make_access());
    const Handle source(H5Fopen(other.temporary_.temporary_path().c_str(), H5F_ACC_RDONLY, access));
    for (const std::string& name : other.written_) {
      const Handle link(make_room_for(file_, name));
      checked(H5Ocopy(source, name.c_str(), file_, name.c_str(), H5P_DEFAULT, link));
    }
  });
}

void Hdf5Writer::set(const std::string& object, const std::string& attribute,
                     const AttributeValue& value, TextLength length) {
  attempt([&] {
    const Handle opened(H5Oopen(file_, object.c_str(), H5P_DEFAULT));
    const auto write_value = [&]<class T>(const T& held) {
      const bool is_real = std::is_same_v<T, double> || std::is_same_v<T, std::vector<double>>;
      [[maybe_unused]] const hid_t type = is_real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
      if constexpr (std::is_same_v<T, std::string>) {
        write_text_attribute(opened, attribute, held, length);
      } else if constexpr (std::is_arithmetic_v<T>) {
        write_attribute(opened, attribute, type, {}, &held);
      } else {
        write_attribute(opened, attribute, type, {std::ssize(held)}, held.data());
      }
    };
    std::visit(write_value, value);
  });
}

void Hdf5Writer::set(const std::string& object, const AttributeList& attributes,
                     TextLength length) {
  for (const auto& [name, value] : attributes) set(object, name, value, length);
}

void Hdf5Writer::make_scale(const std::string& dataset, const std::string& name) {
  attempt([&] { checked(H5DSset_scale(datasets_.at(dataset), name.c_str())); });
}

void Hdf5Writer::attach_scale(const std::string& dataset, std::size_t axis,
                              const std::string& scale) {
  attempt([&] {
    const Handle target(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
    const Handle attached(H5Dopen2(file_, scale.c_str(), H5P_DEFAULT));
    checked(H5DSattach_scale(target, attached, static_cast<unsigned>(axis)));
  });
}

void Hdf5Writer::add_bare_dimension(const std::string& name, std::int64_t length) {
  attempt([&] { create(name, {Numeric::float32, {length}}); });
  make_scale(name,
             fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", length));
}

void Hdf5Writer::number_dimension(const std::string& name, int number) {
  attempt(
      [&] { write_attribute(datasets_.at(name), "_Netcdf4Dimid", H5T_NATIVE_INT, {}, &number); });
}

void Hdf5Writer::declare_nan_as_fill(const std::string& dataset, Numeric numeric) {
  const float narrow = std::nanf("");
  const double wide = std::nan("");
  if (!is_real_numeric(numeric)) return;
  attempt([&] {
    write_attribute(datasets_.at(dataset), "_FillValue", Handle(make_type_of(numeric)), {1},
                    numeric == Numeric::float32 ? static_cast<const void*>(&narrow) : &wide);
  });
}

bool Hdf5Writer::has(const std::string& object) {
  const Entry entry;
  return H5Lexists(file_, object.c_str(), H5P_DEFAULT) > 0;
}

AtomicFile& Hdf5Writer::finish() {
  attempt([&] {
    checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    for (const auto& [name, dataset] : std::exchange(datasets_, {})) {
      written_.insert(name);
      H5Dclose(dataset);
    }
    checked(H5Fclose(std::exchange(file_, -1)));
  });
  return temporary_;
}

}  // namespace pinion::io
