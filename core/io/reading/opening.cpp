#include "core/io/reading/opening.hpp"

#include "core/io/base/input_checks.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/io/base/npz.hpp"
#include "core/io/pictures/jpeg.hpp"
#include "core/io/pictures/png.hpp"
#include "core/io/reading/joined_files.hpp"
#include "core/io/reading/raw_numbers.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/reading/stacks.hpp"
#include "core/io/reading/table_variable.hpp"
#include "core/io/tables/table.hpp"
#include "core/io/tiff/tiff.hpp"
#include "core/io/variables/binary_variable.hpp"
#include "core/io/variables/hdf5_variable.hpp"
#include "core/io/variables/matlab_variable.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/io/variables/netcdf_variable.hpp"
#include "core/io/variables/selection.hpp"
#include "core/io/variables/sliced_variable.hpp"
#include "core/io/vti/vti_reader.hpp"
#include "core/io/zarr/zarr_reader.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

std::string read_whole(const std::filesystem::path& path) {
  InputStream stream(path);
  check_memory_for(static_cast<double>(stream.file_size().value_or(0)));
  std::string bytes = stream.take(1 << 10);
  if (is_binary(bytes) && !is_zip(bytes) && !is_npy(bytes) && !is_png(bytes) && !is_jpeg(bytes)) {
    if (!stream.file_size())
      reject("it is neither text, nor a .npy, .npz, PNG or JPEG file, which a pipe must carry");
    if (bytes.starts_with("MATLAB 7.3")) reject("it is a damaged or incomplete MATLAB file");
    reject(
        "it is neither text, nor a .npy, .npz, HDF5, NetCDF, MATLAB, TIFF, PNG or JPEG file, nor "
        "named as a video or, with .bin or .raw, as raw numbers");
  }
  constexpr std::size_t max_from_a_pipe = 1 << 30;
  stream.append_to(bytes, stream.file_size().value_or(max_from_a_pipe));
  if (!stream.take(1).empty())
    reject("it has not ended after {}", format_bytes(static_cast<double>(bytes.size())));
  return bytes;
}

std::unique_ptr<Variable> from_npy(std::string_view bytes) {
  return std::make_unique<MemoryVariable>(
      decode_npy(bytes), parse_npy_header(bytes).is_bytes() ? Origin::bytes : Origin::numbers);
}

std::unique_ptr<Variable> from_image(Array image) {
  const Origin origin = image.shape().size() == 3 ? Origin::color_image : Origin::grey_image;
  return std::make_unique<MemoryVariable>(std::move(image), origin);
}

/// Opens a part of each file of a sequence for a field, which may be null.
FileOpener opener_for(const FieldType* field, const std::string& part) {
  return [type = field != nullptr ? std::optional(*field) : std::nullopt,
          suffix = part.empty() ? "" : ':' + part](const std::filesystem::path& file) {
    return open_variable(Source(file.string() + suffix), {type ? &*type : nullptr});
  };
}

class Opener {
 public:
  Opener(const Source& source, const Purpose& purpose)
      : source_(source), purpose_(purpose), name_(source.part) {
    if (source.kind == Source::whole || source.kind == Source::table)
      bytes_ = read_whole(source.path);
  }

  std::unique_ptr<Variable> open() {
    std::optional<SelectedPart> split = split_selection(name_);
    if (split && is_table() && has_column(bytes_, name_)) split.reset();
    if (!split) return open_suited();
    if (!is_table() && source_.kind != Source::sequence) {
      try {
        return open_suited();
      } catch (const InputError&) {
        // No part has the brackets in its own name, so they are a selection.
      }
    }
    name_ = split->name;
    selection_ = split->selection;
    const std::shared_ptr<const Variable> whole = open_part();
    return sliced(whole, slices_of(*selection_, *whole));
  }

 private:
  bool is_table() const {
    return (source_.kind == Source::whole || source_.kind == Source::table) && !is_zip(bytes_) &&
           !is_npy(bytes_) && !is_png(bytes_) && !is_jpeg(bytes_);
  }

  std::unique_ptr<Variable> open_suited() const {
    std::unique_ptr<Variable> variable = open_part();
    if (purpose_.type != nullptr) variable->suit(purpose_.type->array_shape());
    return variable;
  }

  std::unique_ptr<Variable> open_files(bool has_frames) const {
    const FileOpener open_file = opener_for(has_frames ? purpose_.type : nullptr, name_);
    if ((has_frames || !name_.empty()) && source_.has_coordinates()) {
      if (auto all =
              join_in_time(find_sequence(source_.path), open_file, purpose_.clock.value_or("")))
        return all;
    }
    return open_sequence(source_.path, open_file);
  }

  std::unique_ptr<Variable> open_part() const {
    const std::filesystem::path& path = source_.path;
    const bool has_frames = purpose_.is_sensor || selection_;
    switch (source_.kind) {
      case Source::hdf5: return open_hdf5(path, name_);
      case Source::netcdf: return open_classic_netcdf(path, name_);
      case Source::matlab: return open_matlab(path, name_);
      case Source::tiff: return open_tiff(path, name_);
      case Source::vti: return open_vti(path, name_);
      case Source::zarr: return open_zarr(path, name_);
      case Source::raw: return open_raw(path, name_, purpose_.type, has_frames);
      case Source::sequence: return open_files(has_frames);
      default: break;
    }
    if (is_table()) return open_table(bytes_, name_, selection_, purpose_);
    if (is_zip(bytes_)) return from_npy(extract_npy(bytes_, name_));

    if (!name_.empty()) reject("it has no parts, such as '{}', to choose from", name_);
    if (source_.kind == Source::npy) return open_npy(path);
    if (source_.kind == Source::video) return has_frames ? open_video(path) : read_video(path);
    if (is_npy(bytes_)) return from_npy(bytes_);
    return from_image(is_png(bytes_) ? decode_png(bytes_) : decode_jpeg(bytes_));
  }

  const Source& source_;
  const Purpose& purpose_;
  std::string name_;
  std::optional<std::string> selection_;
  /// The contents of a source that is read at once.
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Variable> open_variable(const Source& source, const Purpose& purpose) {
  return Opener(source, purpose).open();
}

}  // namespace pinion::io
