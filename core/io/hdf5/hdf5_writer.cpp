#include "core/io/hdf5/hdf5_writer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/fields/encoding.hpp"
#include "core/io/hdf5/hdf5_api.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/support/file_lock.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {

using namespace hdf5;

namespace {

hid_t make_type_of(const ConstView& values) {
  using Parts = std::vector<std::string>;
  return make_type(values.encoding() == Encoding::f32,
                   values.type().element == Element::complex ? Parts{"r", "i"} : Parts{});
}

void write_into(hid_t dataset, Band band, const ConstView& values) {
  const Handle space(H5Dget_space(dataset));
  select_band(space, band);
  checked(H5Dwrite(dataset, Handle(make_type_of(values)),
                   Handle(make_space(values.type().array_shape())), space, H5P_DEFAULT,
                   values.bytes().data()));
}

/// Chooses chunks of about 1 MiB for a series: small frames share one, and large ones are split.
Sizes chunk_for(const ConstView& frame) {
  const Shape each = frame.type().array_shape();
  const auto bytes = static_cast<std::int64_t>(frame.bytes().size());
  Shape chunk = joined({std::max<std::int64_t>((4 << 10) / bytes, 1)}, each);
  if (!each.empty()) chunk[1] = ceil_div(each[0], std::min(each[0], ceil_div(bytes, 1 << 20)));
  return {chunk.begin(), chunk.end()};
}

/// Deletes any dataset of this name, and makes the properties of the link for a new one.
hid_t make_room_for(hid_t file, const std::string& name) {
  if (const hid_t old = H5Dopen2(file, name.c_str(), H5P_DEFAULT); old >= 0) {
    H5Dclose(old);
    checked(H5Ldelete(file, name.c_str(), H5P_DEFAULT));
  }
  const hid_t link = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(link, 1);
  H5Pset_char_encoding(link, H5T_CSET_UTF8);
  return link;
}

hid_t create_dataset(hid_t file, const std::string& name, const ConstView& values, hid_t space,
                     hid_t layout) {
  const Handle link(make_room_for(file, name));
  return checked(H5Dcreate2(file, name.c_str(), Handle(make_type_of(values)), space, link, layout,
                            H5P_DEFAULT));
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
    checked(H5Dwrite(created, Handle(make_type_of(values)), H5S_ALL, H5S_ALL, H5P_DEFAULT,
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
    for (const auto& [name, dataset] : std::exchange(datasets_, {})) {
      written_.insert(name);
      H5Dclose(dataset);
    }
    checked(H5Fclose(std::exchange(file_, -1)));
  });
  return temporary_;
}

void Hdf5Writer::commit(Durability durability) {
  finish();
  const FileLock lock(path_, FileLock::wait);
  if (version_of_file(path_) == original_) return temporary_.commit(durability);
  Hdf5Writer merged(path_, true);
  merged.copy_datasets_from(*this);
  merged.finish().commit(durability);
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

}  // namespace pinion::io
